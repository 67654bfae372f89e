/* row_array.h: a matrix whose rows are made whole, in parallel batches, when they are read. */
#pragma once

#include "array/array.h"

/* Implementations embed this as their first member. */
struct row_array {
    struct array array;
    const struct row_ops *ops;
};

struct row_ops {
    const char *route; /* for the plan; "direct" if `fill` only copies */
    /* Writes the rows [first, first + count) to `out`, which may be unaligned. */
    int (*fill)(struct row_array *array, uint64_t first, size_t count, void *out);
    void (*destroy)(struct row_array *array);
};

/* Allocates a zeroed implementation of `size` bytes. */
int row_array_new(size_t size, const struct row_ops *ops, struct dtype *type, uint64_t rows,
                  uint64_t dimensions, struct array **out);
