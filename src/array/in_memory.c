/* in_memory.c: an array over values that are in memory already. */
#include "array/basic.h"

struct in_memory {
    struct array array;
    const void *values;
    struct arena arena;
};

static int in_memory_read(struct array *array, const struct selection *selection, void *out,
                          struct arena *)
{
    struct in_memory *self = (struct in_memory *)array;
    selection_copy(array->type->size, self->values, array->shape, selection, out, nullptr, nullptr);
    return 0;
}

static void in_memory_destroy(struct array *array)
{
    arena_free(&((struct in_memory *)array)->arena);
}

static const struct array_ops ops = {.read = in_memory_read, .destroy = in_memory_destroy};

const void *array_values(const struct array *array)
{
    return array->ops == &ops ? ((const struct in_memory *)array)->values : nullptr;
}

int array_in_memory(struct dtype *type, int rank, const uint64_t *shape, const void *values,
                    struct arena *arena, struct array **out)
{
    int status = array_new(sizeof(struct in_memory), &ops, type, rank, shape, out);
    if (status == 0) {
        struct in_memory *self = (struct in_memory *)*out;
        self->values = values;
        if (arena) {
            self->arena = *arena;
            *arena = (struct arena){};
        }
    } else if (arena) {
        arena_free(arena);
    }
    return status;
}
