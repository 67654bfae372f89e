/* basic.h: arrays in memory, and arrays that show part of another.
 *
 * Each takes its own reference to the arrays and types that it is given. */
#pragma once

#include "array/array.h"

/* Serves `values`, which lie in `arena` or outlive the array. Takes over the contents of `arena`,
 * also on failure, unless that is nullptr. */
int array_in_memory(struct dtype *type, int rank, const uint64_t *shape, const void *values,
                    struct arena *arena, struct array **out);

/* The values of an array that array_in_memory made; nullptr for any other. */
const void *array_values(const struct array *array);

/* The elements `selection` of `base`, without each axis i whose bit is set in `dropped`. The
 * selection is in bounds, and a dropped axis has a count of 1. */
int array_slice(struct array *base, const struct selection *selection, uint32_t dropped,
                struct array **out);

/* Turns the elements of `base` into elements of another type, a batch at a time. */
struct conversion {
    /* Spans may be passed on as they are, and new ones may point into `arena` or `context`. */
    int (*convert)(void *context, const void *from, size_t count, void *to, struct arena *arena);
    void (*destroy)(void *context); /* optional; also called if array_convert fails */
    void *context;
};
int array_convert(struct array *base, struct dtype *type, struct conversion conversion,
                  struct array **out);

/* Fields of a compound, as NumPy picks them: one name gives that field's own type, and several a
 * compound in the order given. An unknown or repeated name is ENOENT. The result is unfolded. */
int array_pick_fields(struct array *base, const struct span *names, size_t count,
                      struct array **out);

/* Moves the axes of a DTYPE_ARRAY element to the end of the shape, as NumPy does. Any other array
 * is returned as it is, with a new reference. */
int array_unfold(struct array *base, struct array **out);

/* NumPy's `base.T`. */
int array_transpose(struct array *base, struct array **out);

/* `base`, extended to a `shape` that is nowhere smaller, with copies of the first element of
 * `fill`, which has the same type. A null `fill` is zeros. */
int array_pad(struct array *base, const uint64_t *shape, struct array *fill, struct array **out);
