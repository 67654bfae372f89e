/* chunked.h: reads hyperslabs from an array that is stored as a grid of chunks.
 *
 * The array's `tile` is the chunk shape, and chunks are numbered in C order over the grid that
 * covers its shape. Chunks are loaded on every core, and kept in the cache unless a scan of a large
 * array uses them up at once. The type must not be variable. */
#pragma once

#include "array/array.h"

struct chunk_request {
    uint64_t index;
    void *out; /* room for a whole chunk, also at an edge of the array */
};

struct chunk_store {
    /* Names the chunks in the cache, for every array over the same stored data. The indexes from
     * 2^63 up are left to the store. */
    uint64_t owner, object;
    /* Decodes whole chunks. Indexes ascend, and a batch is a few hundred KiB or a single chunk. */
    int (*load)(struct array *array, const struct chunk_request *requests, size_t count);
    /* True if no chunk needs decoding. */
    bool is_plain;
    /* Optional: 1 if the chunk was never written, 0 if it was, or a failure. */
    int (*is_unwritten)(struct array *array, uint64_t index);
    /* Reads `part` of a plain or an unwritten chunk, densely. */
    int (*read_part)(struct array *array, uint64_t index, const struct selection *part, void *out);
};

int chunked_read(struct array *array, const struct chunk_store *store,
                 const struct selection *selection, void *out);

/* Adds the chunks that `selection` touches and their bytes, and leaves the route to the caller. */
void chunked_plan(const struct array *array, const struct selection *selection, struct plan *plan);
