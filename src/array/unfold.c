/* unfold.c: an array of arrays as one array with more axes. */
#include "array/basic.h"
#include "array/cache.h"

static struct selection outer_axes(const struct array *array, const struct selection *selection)
{
    struct selection outer = *selection;
    outer.rank = array->base->rank;
    return outer;
}

static int unfolded_read(struct array *array, const struct selection *selection, void *out,
                         struct arena *arena)
{
    struct selection outer = outer_axes(array, selection);
    size_t size = selection_count(&outer) * array->base->type->size;
    if (size == selection_count(selection) * array->type->size)
        return array_read(array->base, &outer, out, arena);

    /* Whole elements are read, a bounded number at a time, and the wanted part cut from them. */
    int split = 0;
    while (split < outer.rank && outer.axes[split].count == 1)
        split++;
    struct selection inner = *selection;
    if (size > 16 * MIB && split < outer.rank) {
        struct range whole = selection->axes[split];
        inner.axes[split].count = whole.count / 2;
        TRY(unfolded_read(array, &inner, out, arena));
        out = (char *)out + selection_count(&inner) * array->type->size;
        inner.axes[split].start += whole.count / 2 * whole.step;
        inner.axes[split].count = whole.count - whole.count / 2;
        return unfolded_read(array, &inner, out, arena);
    }

    uint64_t shape[MAX_RANK];
    for (int i = 0; i < array->rank; i++) {
        shape[i] = i < outer.rank ? outer.axes[i].count : array->shape[i];
        if (i < outer.rank)
            inner.axes[i] = (struct range){0, shape[i], 1};
    }
    void *values = cache_borrow(size);
    int status = values ? array_read(array->base, &outer, values, arena) : -ENOMEM;
    if (status == 0)
        selection_copy(array->type->size, values, shape, &inner, out, nullptr, nullptr);
    cache_return(values, size);
    return status;
}

static void unfolded_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    struct selection outer = outer_axes(array, selection);
    array_plan(array->base, &outer, plan);
}

int array_unfold(struct array *base, struct array **out)
{
    static const struct array_ops ops = {.read = unfolded_read, .plan = unfolded_plan};
    if (base->type->kind != DTYPE_ARRAY) {
        *out = array_ref(base);
        return 0;
    }
    uint64_t shape[MAX_RANK];
    int rank = base->rank;
    memcpy(shape, base->shape, (size_t)rank * sizeof *shape);
    struct dtype *type = base->type;
    for (; type->kind == DTYPE_ARRAY; type = type->base) {
        if (rank + type->rank > MAX_RANK)
            return fail(EOVERFLOW, "it has more than %d dimensions", MAX_RANK);
        for (int i = 0; i < type->rank; i++)
            shape[rank++] = type->shape[i];
    }
    TRY(array_new_around(sizeof(struct array), &ops, base, type, rank, shape, out));
    for (int i = base->rank; i < rank; i++)
        (*out)->tile[i] = shape[i];
    return 0;
}
