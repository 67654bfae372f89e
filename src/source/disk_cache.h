/* disk_cache.h: files derived from a source, kept under $XDG_CACHE_HOME/slabfs between runs.
 *
 * An entry is tied to one version of its source and to a `part`, any text that tells the entries of
 * one source apart. It appears whole or not at all, and one that was changed since is dropped. */
#pragma once

#include "source/file.h"

/* The least recently used entries go when the total passes this. */
#define DISK_CACHE_LIMIT (UINT64_C(20) * GIB)

/* Writes an entry's content to an empty file, with disk_cache_write. */
typedef int disk_cache_fill(void *context, int descriptor);

int disk_cache_write(int descriptor, const void *data, size_t size);
/* With `offset` -1 it is the same. */
int disk_cache_write_at(int descriptor, off_t offset, const void *data, size_t size);

/* Returns the descriptor of an empty file without a name, beside the entries or else in $TMPDIR. */
int disk_cache_open_scratch(void);

/* Opens the entry, making it if it is absent. Where the cache is unwritable or full, `fill` runs
 * again for an unnamed temporary file. The result holds a descriptor and outlives eviction. */
int disk_cache_get(struct file *source, const char *part, disk_cache_fill *fill, void *context,
                   struct file **out);

/* These are for content that carries its own checksums and can be rebuilt at any time: it is
 * not flushed to the disk, and reads fail once it is evicted. */

/* A hash of all that an entry is tied to, for those checksums to start from. */
uint64_t disk_cache_identity(const struct stat *source, const char *part);
/* Fails if there is no such entry. */
int disk_cache_find(struct file *source, const char *part, struct file **out);
/* Replaces the entry, if the cache allows. */
void disk_cache_store(struct file *source, const char *part, disk_cache_fill *fill, void *context);
