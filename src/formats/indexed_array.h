/* indexed_array.h: the float32 matrix of a file that is served in place, through its row index. */
#pragma once

#include "formats/format.h"
#include "formats/row_index.h"

struct indexed_format {
    struct scanner scanner;
    /* Turns the stored bytes of one row into its values, at an `out` that may be unaligned. nullptr
     * where they are the values. */
    int (*decode)(const void *layout, struct span stored, uint32_t line, void *out);
};

/* Sets the vectors and the keys of `parts`. Copies `layout`. */
int indexed_array_open(struct file *file, const struct indexed_format *format, const void *layout,
                       uint64_t dimensions, struct table_parts *parts);
