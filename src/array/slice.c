/* slice.c: an array that is a selection of another. */
#include "array/basic.h"

struct slice {
    struct array array;
    uint32_t dropped;
    struct range axes[]; /* one for each axis of the base */
};

static void compose(const struct slice *self, const struct selection *selection,
                    struct selection *out)
{
    out->rank = self->array.base->rank;
    const struct range *inner = selection->axes;
    for (int i = 0; i < out->rank; i++) {
        struct range outer = self->axes[i];
        if (self->dropped >> i & 1) {
            out->axes[i] = (struct range){outer.start, 1, 1};
            continue;
        }
        uint64_t step = inner->count > 1 ? inner->step * outer.step : 1;
        out->axes[i] = (struct range){outer.start + inner->start * outer.step, inner->count, step};
        inner++;
    }
}

static int slice_read(struct array *array, const struct selection *selection, void *out,
                      struct arena *arena)
{
    struct slice *self = (struct slice *)array;
    struct selection composed;
    compose(self, selection, &composed);
    return array_read(array->base, &composed, out, arena);
}

static void slice_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    struct slice *self = (struct slice *)array;
    struct selection composed;
    compose(self, selection, &composed);
    array_plan(array->base, &composed, plan);
}

int array_slice(struct array *base, const struct selection *selection, uint32_t dropped,
                struct array **out)
{
    static const struct array_ops ops = {.read = slice_read, .plan = slice_plan};
    uint64_t shape[MAX_RANK];
    uint64_t tile[MAX_RANK];
    int rank = 0;
    for (int i = 0; i < base->rank; i++) {
        if (dropped >> i & 1)
            continue;
        shape[rank] = selection->axes[i].count;
        tile[rank++] = divide_up(base->tile[i], selection->axes[i].step);
    }
    size_t axes_size = (size_t)base->rank * sizeof(struct range);
    TRY(array_new_around(sizeof(struct slice) + axes_size, &ops, base, base->type, rank, shape,
                         out));
    struct slice *self = (struct slice *)*out;
    self->dropped = dropped;
    memcpy(self->axes, selection->axes, axes_size);
    memcpy(self->array.tile, tile, (size_t)rank * sizeof *tile);
    return 0;
}
