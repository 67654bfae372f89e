/* blocks.h: the memory behind the cache. Large blocks are mapped, so that freeing one really
 * returns it, and a few are kept, because faulting in fresh pages costs as much as decoding zstd.
 */
#pragma once

#include "base/memory.h"

/* Smaller blocks come from the heap. */
#define LARGE_BLOCK (64 * KIB)

/* What a block of `size` bytes really takes. */
size_t blocks_footprint(size_t size);

void *blocks_take(size_t size); /* nullptr with the cause recorded */
void blocks_give(void *block, size_t size);

/* Frees spare blocks, oldest first, until they take at most `size` bytes. */
void blocks_trim(size_t size);
void blocks_free_all(void); /* that are not taken */
