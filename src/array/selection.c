#include "array/selection.h"

void selection_all(struct selection *out, int rank, const uint64_t *shape)
{
    out->rank = rank;
    for (int i = 0; i < rank; i++)
        out->axes[i] = (struct range){0, shape[i], 1};
}

uint64_t selection_count(const struct selection *selection)
{
    uint64_t count = 1;
    for (int i = 0; i < selection->rank; i++)
        count *= selection->axes[i].count;
    return count;
}

uint64_t selection_from_run(struct selection *out, int rank, const uint64_t *shape, uint64_t first,
                            uint64_t count)
{
    out->rank = rank;
    uint64_t taken = 1;
    bool inner_axes_are_whole = true;
    for (int i = rank - 1; i >= 0; i--) {
        uint64_t start = first % shape[i];
        uint64_t length = inner_axes_are_whole ? MIN(shape[i] - start, count / taken) : 1;
        out->axes[i] = (struct range){start, length, 1};
        inner_axes_are_whole &= length == shape[i];
        taken *= length;
        first /= shape[i];
    }
    return taken;
}

size_t selection_strides(const struct selection *selection, const uint64_t *shape, size_t item_size,
                         size_t *strides)
{
    size_t start = 0;
    for (int i = selection->rank - 1; i >= 0; i--) {
        const struct range *axis = &selection->axes[i];
        strides[i] = shape && axis->count > 1 ? item_size * axis->step : item_size;
        start += shape ? item_size * axis->start : 0;
        item_size *= shape ? shape[i] : axis->count;
    }
    return start;
}

void selection_copy(size_t item_size, const void *source, const uint64_t *from_shape,
                    const struct selection *from, void *destination, const uint64_t *to_shape,
                    const struct selection *to)
{
    struct box_copy box;
    box.rank = from->rank;
    box.item_size = item_size;
    for (int i = 0; i < from->rank; i++)
        box.count[i] = from->axes[i].count;
    size_t from_start = selection_strides(from, from_shape, item_size, box.from_stride);
    size_t to_start =
        selection_strides(to ? to : from, to ? to_shape : nullptr, item_size, box.to_stride);
    box_copy_run(&box, (const char *)source + from_start, (char *)destination + to_start);
}
