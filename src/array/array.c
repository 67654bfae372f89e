#include "array/array.h"

#include "base/work.h"

static int count_elements(const struct dtype *type, int rank, const uint64_t *shape,
                          uint64_t *count)
{
    if (rank > MAX_RANK)
        return fail(EOVERFLOW, "it has more than %d dimensions", MAX_RANK);
    uint64_t bytes = type->size;
    *count = 1;
    for (int i = 0; i < rank; i++) {
        /* An empty axis must not hide an overflow among the others. */
        TRY(multiply_sizes(bytes, MAX(shape[i], 1), &bytes));
        *count *= shape[i];
    }
    return 0;
}

int array_new(size_t size, const struct array_ops *ops, struct dtype *type, int rank,
              const uint64_t *shape, struct array **out)
{
    uint64_t count;
    TRY(count_elements(type, rank, shape, &count));
    struct array *array = allocate(1, size + 2 * (size_t)rank * sizeof *shape);
    if (!array)
        return -ENOMEM;
    array->ops = ops;
    array->type = dtype_ref(type);
    array->rank = rank;
    array->count = count;
    array->shape = (uint64_t *)((char *)array + size);
    array->tile = array->shape + rank;
    for (int i = 0; i < rank; i++) {
        array->shape[i] = shape[i];
        array->tile[i] = 1;
    }
    *out = array;
    return 0;
}

int array_new_around(size_t size, const struct array_ops *ops, struct array *base,
                     struct dtype *type, int rank, const uint64_t *shape, struct array **out)
{
    TRY(array_new(size, ops, type, rank, shape, out));
    (*out)->base = array_ref(base);
    (*out)->is_slow = base->is_slow;
    memcpy((*out)->tile, base->tile, (size_t)MIN(rank, base->rank) * sizeof *base->tile);
    return 0;
}

struct array *array_ref(struct array *array)
{
    if (array)
        refs_take(&array->refs);
    return array;
}

void array_unref(struct array *array)
{
    if (!array || !refs_drop(&array->refs))
        return;
    if (array->ops->destroy)
        array->ops->destroy(array);
    array_unref(array->base);
    dtype_unref(array->type);
    free(array);
}

int array_read(struct array *array, const struct selection *selection, void *out,
               struct arena *arena)
{
    if (selection_count(selection) == 0)
        return 0;
    TRY(work_check());
    return array->ops->read(array, selection, out, arena);
}

int array_read_run(struct array *array, uint64_t first, uint64_t count, void *out,
                   struct arena *arena)
{
    for (uint64_t done = 0, taken; done < count; done += taken) {
        struct selection slab;
        taken = selection_from_run(&slab, array->rank, array->shape, first + done, count - done);
        TRY(array_read(array, &slab, (char *)out + done * array->type->size, arena));
    }
    return 0;
}

int array_load(struct array *array, struct arena *arena, void **values)
{
    *values = arena_allocate(arena, array->count * array->type->size);
    return *values ? array_read_run(array, 0, array->count, *values, arena) : -ENOMEM;
}

void array_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    if (array->ops->plan)
        array->ops->plan(array, selection, plan);
    else if (array->base)
        array_plan(array->base, selection, plan);
    if (!plan->route)
        plan->route = "memory";
}

size_t array_tile_size(const struct array *array)
{
    size_t size = array->type->size;
    for (int i = 0; i < array->rank; i++)
        size *= array->tile[i];
    return size;
}
