/* scratch.h: temporary room on disk, in the cache directory or else in $TMPDIR.
 *
 * All of it lies in one file without a name, so that it takes one descriptor and ends with the
 * process. */
#pragma once

#include "base/memory.h"

struct scratch {
    int descriptor; /* borrowed */
    uint64_t start, size;
};

/* Fails with -ENOSPC if `size` is more than half of the free space. */
int scratch_reserve(uint64_t size, struct scratch *out);
void scratch_release(const struct scratch *scratch); /* accepts {} */

/* Offsets count from the room's start. */
int scratch_write(const struct scratch *scratch, uint64_t offset, size_t size, const void *data);
int scratch_read(const struct scratch *scratch, uint64_t offset, size_t size, void *out);
