/* libarchive.c: libarchive, loaded on first use. */
#include "open/libarchive.h"

#include <dlfcn.h>

#include "base/error.h"
#include "base/work.h"

#ifndef SLABFS_LIBARCHIVE
#define SLABFS_LIBARCHIVE "libarchive.so.13"
#endif

struct libarchive libarchive;

static int fail_to_load(void)
{
    int code = error_is_transient(-errno) ? errno : EIO;
    return fail(code, "unpacking this file needs libarchive: %s", dlerror());
}

static int find(void *library, const char *name, void **function)
{
    *function = dlsym(library, name);
    return *function ? 0 : fail_to_load();
}

static int load(void *unused)
{
    (void)unused;
    errno = 0;
    void *library = dlopen(SLABFS_LIBARCHIVE, RTLD_LAZY);
    if (!library)
        return fail_to_load();
#define FIND(name) TRY(find(library, "archive_" #name, (void **)&libarchive.name));
    LIBARCHIVE_FUNCTIONS(FIND)
#undef FIND
    return find(library, "archive_errno", (void **)&libarchive.error_number);
}

int libarchive_load(void)
{
    static struct once loading;
    return once_run(&loading, load, NULL);
}
