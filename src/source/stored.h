/* stored.h: the direct route, for values that lie in a file in C order. */
#pragma once

#include "array/array.h"
#include "source/file.h"

/* Reads `selection` of the items of `item_size` bytes that start at `offset` and have `shape`. */
int stored_read(struct file *file, uint64_t offset, size_t item_size, const uint64_t *shape,
                const struct selection *selection, void *out);

/* An array whose elements lie there just as they do in memory. Bytes past the end of the file are
 * EIO when they are read. */
int stored_array(struct file *file, uint64_t offset, struct dtype *type, int rank,
                 const uint64_t *shape, struct array **out);

/* True for such an array itself, and not for one around it. */
bool stored_array_is(const struct array *array);
