/* selection.h: a strided box of an array's elements, and copies between boxes. */
#pragma once

#include "array/dtype.h"

struct range {
    uint64_t start, count, step; /* step >= 1 */
};

struct selection {
    int rank;
    struct range axes[MAX_RANK];
};

void selection_all(struct selection *out, int rank, const uint64_t *shape);
uint64_t selection_count(const struct selection *selection);

/* Sets `out` to the largest hyperslab that starts the C-order run [first, first + count) of an
 * array of `shape`, and returns its element count. A run takes at most 2 * rank - 1 of them. */
uint64_t selection_from_run(struct selection *out, int rank, const uint64_t *shape, uint64_t first,
                            uint64_t count);

/* Sets the bytes between selected neighbours along each axis of a C-order array of `shape`, and
 * returns the offset of the first element. With `shape` nullptr the selected elements lie densely.
 */
size_t selection_strides(const struct selection *selection, const uint64_t *shape, size_t item_size,
                         size_t *strides);

/* A box of equal items somewhere in memory: how many along each axis, and the bytes between
 * neighbours at the source and at the destination. A source stride of 0 repeats an item. */
struct box_copy {
    int rank;
    size_t item_size;
    uint64_t count[MAX_RANK];
    size_t from_stride[MAX_RANK];
    size_t to_stride[MAX_RANK];
};

/* Serves any strides well, a transposition too. */
void box_copy_run(const struct box_copy *box, const void *from, void *to);

/* Copies the elements `from` of a C-order array of `from_shape` to the elements `to` of another.
 * Both selections have the same counts. With `from_shape` nullptr the source is dense, and with
 * `to` nullptr the destination is. */
void selection_copy(size_t item_size, const void *source, const uint64_t *from_shape,
                    const struct selection *from, void *destination, const uint64_t *to_shape,
                    const struct selection *to);
