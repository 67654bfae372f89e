/* box_copy.c: the strided copy behind slices, chunks, fields and transposes. */
#include "array/selection.h"
#include "base/vector.h"

struct axis {
    size_t count, from_stride, to_stride;
};

static inline __attribute__((always_inline)) void
copy_items(struct axis rows, struct axis items, size_t size, const char *from, char *to)
{
    for (size_t row = 0; row < rows.count; row++) {
        const char *source = from + row * rows.from_stride;
        char *target = to + row * rows.to_stride;
        for (size_t i = 0; i < items.count; i++)
            memcpy(target + i * items.to_stride, source + i * items.from_stride, size);
    }
}

#define COPY_CASE(size)                                                                            \
    case size:                                                                                     \
        copy_items(rows, items, size, from, to);                                                   \
        break

/* A constant size turns each memcpy into a load and a store. */
static void copy_plane(struct axis rows, struct axis items, size_t size, const char *from, char *to)
{
    switch (size) {
        COPY_CASE(1);
        COPY_CASE(2);
        COPY_CASE(4);
        COPY_CASE(8);
        COPY_CASE(16);
        COPY_CASE(32);
        COPY_CASE(64);
    default:
        copy_items(rows, items, size, from, to);
    }
}

/* The colours of a picture, which h5py likes to put in chunks of their own. */
VECTORISED static void interleave_three(const char *restrict from, size_t spacing, size_t count,
                                        char *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        to[3 * i] = from[i];
        to[3 * i + 1] = from[i + spacing];
        to[3 * i + 2] = from[i + 2 * spacing];
    }
}

/* In blocks, so that both sides use all of each cache line that they touch. */
static void copy_transposed(struct axis rows, struct axis items, size_t size, const char *from,
                            char *to)
{
    if (size == 1 && items.count == 3 && items.to_stride == 1 && rows.from_stride == 1 &&
        rows.to_stride == 3) {
        interleave_three(from, items.from_stride, rows.count, to);
        return;
    }
    size_t block = MAX(16, 64 / size);
    for (size_t row = 0; row < rows.count; row += block) {
        for (size_t item = 0; item < items.count; item += block) {
            struct axis some_rows = rows;
            struct axis some_items = items;
            some_rows.count = MIN(block, rows.count - row);
            some_items.count = MIN(block, items.count - item);
            copy_plane(some_rows, some_items, size,
                       from + row * rows.from_stride + item * items.from_stride,
                       to + row * rows.to_stride + item * items.to_stride);
        }
    }
}

/* `axes` run from the innermost outward. */
static void copy_axes(const struct axis *axes, int rank, size_t size, const char *from, char *to)
{
    if (rank > 2) {
        struct axis outer = axes[rank - 1];
        for (size_t i = 0; i < outer.count; i++)
            copy_axes(axes, rank - 1, size, from + i * outer.from_stride, to + i * outer.to_stride);
    } else if (axes[1].from_stride > 0 && axes[1].from_stride < axes[0].from_stride) {
        copy_transposed(axes[1], axes[0], size, from, to);
    } else {
        copy_plane(axes[1], axes[0], size, from, to);
    }
}

/* Makes the axis along which the source is densest the second, if it is not the first. */
static void pair_densest_axes(struct axis *axes, int rank)
{
    for (int i = 2; i < rank; i++) {
        if (axes[i].from_stride < MIN(axes[0].from_stride, axes[1].from_stride)) {
            struct axis second = axes[1];
            axes[1] = axes[i];
            axes[i] = second;
        }
    }
}

void box_copy_run(const struct box_copy *box, const void *from, void *to)
{
    struct axis axes[MAX_RANK];
    axes[0] = axes[1] = (struct axis){1, 0, 0};
    int rank = 0;
    size_t size = box->item_size;
    for (int i = box->rank - 1; i >= 0; i--) {
        struct axis axis = {box->count[i], box->from_stride[i], box->to_stride[i]};
        struct axis *inner = &axes[MAX(rank - 1, 0)];
        if (axis.count == 0)
            return;
        if (axis.count == 1)
            continue;
        if (rank == 0 && axis.from_stride == size && axis.to_stride == size)
            size *= axis.count;
        else if (rank > 0 && axis.from_stride == inner->count * inner->from_stride &&
                 axis.to_stride == inner->count * inner->to_stride)
            inner->count *= axis.count;
        else
            axes[rank++] = axis;
    }
    pair_densest_axes(axes, rank);
    copy_axes(axes, rank, size, from, to);
}
