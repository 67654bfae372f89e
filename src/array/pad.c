/* pad.c: an array extended with a fill value. */
#include "array/basic.h"
#include "array/cache.h"

struct padded {
    struct array array;
    /* A variable fill points into one of these two. */
    struct array *source;
    struct arena arena;
    char fill[];
};

/* Sets `out` to the part of `selection` that is stored, and returns its element count. */
static uint64_t padded_clip(struct array *array, const struct selection *selection,
                            struct selection *out)
{
    *out = *selection;
    for (int axis = 0; axis < array->rank; axis++) {
        struct range *range = &out->axes[axis];
        uint64_t extent = array->base->shape[axis];
        if (range->start >= extent)
            return 0;
        range->count = MIN(range->count, divide_up(extent - range->start, range->step));
    }
    return selection_count(out);
}

static int padded_read(struct array *array, const struct selection *selection, void *out,
                       struct arena *arena)
{
    struct selection stored;
    uint64_t count = padded_clip(array, selection, &stored);
    if (count == selection_count(selection))
        return array_read(array->base, selection, out, arena);

    size_t size = array->type->size;
    struct box_copy filling = {
        .rank = 1, .item_size = size, .count = {selection_count(selection)}, .to_stride = {size}};
    box_copy_run(&filling, ((struct padded *)array)->fill, out);
    if (!count)
        return 0;

    void *values = cache_borrow(count * size);
    if (!values)
        return -ENOMEM;
    int status = array_read(array->base, &stored, values, arena);
    if (status == 0) {
        uint64_t stored_shape[MAX_RANK] = {};
        uint64_t out_shape[MAX_RANK] = {};
        for (int axis = 0; axis < array->rank; axis++) {
            stored_shape[axis] = stored.axes[axis].count;
            out_shape[axis] = selection->axes[axis].count;
        }
        selection_all(&stored, array->rank, stored_shape);
        selection_copy(size, values, stored_shape, &stored, out, out_shape, &stored);
    }
    cache_return(values, count * size);
    return status;
}

static void padded_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    struct selection stored;
    if (padded_clip(array, selection, &stored))
        array_plan(array->base, &stored, plan);
}

static void padded_destroy(struct array *array)
{
    struct padded *padded = (struct padded *)array;
    array_unref(padded->source);
    arena_free(&padded->arena);
}

int array_pad(struct array *base, const uint64_t *shape, struct array *fill, struct array **out)
{
    static const struct array_ops ops = {padded_read, padded_plan, padded_destroy};
    size_t size = base->type->size;
    TRY(array_new_around(sizeof(struct padded) + roundup(size, sizeof(uint64_t)), &ops, base,
                         base->type, base->rank, shape, out));
    struct padded *padded = (struct padded *)*out;
    padded->source = array_ref(fill);
    int status = fill ? array_read_run(fill, 0, 1, padded->fill, &padded->arena) : 0;
    if (status < 0)
        array_unref(*out);
    return status;
}
