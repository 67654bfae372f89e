/* file_of_bytes.h: a fuzzer's input as a file. It has no name, so nothing about it is cached. */
#pragma once

#include <sys/mman.h>

#include "source/disk_cache.h"

static inline struct file *file_of_bytes(const struct settings *settings, const void *data,
                                         size_t size)
{
    struct file *origin, *file;
    int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
    if (disk_cache_write(descriptor, data, size) < 0 ||
        file_open_canonical(settings, "/", &origin) < 0 ||
        file_adopt(origin, descriptor, &file) < 0)
        abort();
    file_unref(origin);
    return file;
}
