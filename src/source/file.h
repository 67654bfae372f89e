/* file.h: one version of a file or directory on disk.
 *
 * A file holds no descriptor of its own: it borrows one from the handle pool, which reopens the
 * path when needed. Once the path names anything else, reads fail with -ESTALE. */
#pragma once

#include <sys/stat.h>

#include "base/memory.h"
#include "base/settings.h"

struct file {
    const struct settings *settings;
    const char *path; /* canonical */
    struct stat stat;
    uint64_t serial; /* names this version; also an owner in the cache */
    /* The user's file, which gives the path, owner, permissions and times that are shown. This file
     * itself, unless it is an unpacked copy. */
    struct file *origin;
    /* Nanoseconds for a MiB, as stored.c last timed them. Nothing else here changes. */
    _Atomic int64_t mapping_cost, copying_cost;
};

/* The current version of a regular file or a directory, shared with its other users. It applies no
 * confinement: that is confine.h. Opens no descriptor. A relative path starts at
 * settings->working_directory. */
int file_open(const struct settings *settings, const char *path, struct file **out);
/* The same for a path that is known to be canonical. EINVAL if it names anything else, such as a
 * symlink. */
int file_open_canonical(const struct settings *settings, const char *path, struct file **out);
/* A copy of what `origin` holds, which goes out of date with it. It is reached through `descriptor`
 * alone, which it takes over, also on failure, so it may have no name or lose it. */
int file_adopt(struct file *origin, int descriptor, struct file **out);
struct file *file_ref(struct file *file);
void file_unref(struct file *file);

/* False once the path, or one that the file depends on, has changed. It asks the disk at most a
 * few times a second. */
bool file_is_current(struct file *file);

/* Makes `file` out of date when `path` changes, or appears if it is missing now. */
int file_depend_on(struct file *file, const char *path);

/* The same where `path` has just been opened as `found`, whose own dependencies then count too. */
int file_depend_on_version(struct file *file, const char *path, struct file *found);

bool file_same_version(const struct stat *a, const struct stat *b);

/* Copies exactly these bytes and then checks the version. Past the end is EIO. */
int file_read(struct file *file, uint64_t offset, size_t size, void *out);

/* For several reads under one check, or to hand to a worker. Returns a descriptor or a failure. */
int file_borrow(struct file *file);
/* Reads from a borrowed descriptor, unchecked. */
int file_read_borrowed(int descriptor, uint64_t offset, size_t size, void *out);
/* Ends the loan. Returns -ESTALE if the file has changed, whatever `status` is; else `status`. */
int file_return(struct file *file, int status);

/* Maps the whole file for as long as it lives. If it shrinks, the lost pages read as zeros instead
 * of raising SIGBUS, so call file_verify after using the bytes and before serving the result. */
int file_map(struct file *file, const char **data);
int file_verify(struct file *file, int status); /* returns as file_return does */
