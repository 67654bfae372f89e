/* unpack.c: turns the protocol's values into elements in memory. */
#include "hdf5/unpack.h"

#include "array/basic.h"

static int take_elements(struct wire *in, const struct dtype *type, uint64_t count, char *out,
                         struct arena *arena);

/* Every element takes at least a byte for each span's worth of memory. */
static bool can_hold(size_t size, const struct dtype *type, uint64_t count)
{
    return count <= size * sizeof(struct span) / type->size;
}

static int take_sequence(struct wire *in, const struct dtype *base, struct span *out,
                         struct arena *arena)
{
    uint64_t count = wire_take(in);
    if (!can_hold(wire_left(in), base, count))
        return wire_malformed();
    if (!base->is_variable || count == 0) {
        *out = wire_take_bytes(in, count * base->size);
        return 0;
    }
    char *elements = arena_allocate(arena, count * base->size);
    *out = (struct span){elements, count * base->size};
    return elements ? take_elements(in, base, count, elements, arena) : -ENOMEM;
}

static int take_variable(struct wire *in, const struct dtype *type, char *out, struct arena *arena)
{
    struct span span;
    switch (type->kind) {
    case DTYPE_STRING:
        span = wire_take_span(in);
        break;
    case DTYPE_SEQUENCE:
        TRY(take_sequence(in, type->base, &span, arena));
        break;
    case DTYPE_ARRAY:
        return take_elements(in, type->base, type->size / type->base->size, out, arena);
    default:
        for (size_t i = 0; i < type->member_count; i++)
            TRY(take_elements(in, type->members[i].type, 1, out + type->members[i].offset, arena));
        return 0;
    }
    memcpy(out, &span, sizeof span);
    return 0;
}

static int take_elements(struct wire *in, const struct dtype *type, uint64_t count, char *out,
                         struct arena *arena)
{
    if (!type->is_variable) {
        struct span bytes = wire_take_bytes(in, count * type->size);
        memcpy(out, bytes.data, bytes.size);
        return wire_status(in);
    }
    for (uint64_t i = 0; i < count && !in->failed; i++)
        TRY(take_variable(in, type, out + i * type->size, arena));
    return wire_status(in);
}

int unpack_values(struct span values, const struct dtype *type, uint64_t count, void *out,
                  struct arena *arena)
{
    if (type->is_variable && !(values.data = arena_copy(arena, values.data, values.size)))
        return -ENOMEM;
    struct wire in = wire_of(values);
    TRY(take_elements(&in, type, count, out, arena));
    return wire_left(&in) == 0 ? 0 : wire_malformed();
}

int unpack_array(struct span values, struct dtype *type, int rank, const uint64_t *shape,
                 struct array **out)
{
    uint64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        TRY(multiply_sizes(count, shape[axis], &count));
    if (!can_hold(values.size, type, count))
        return wire_malformed();
    struct arena arena = {};
    void *elements = arena_allocate(&arena, MAX(count * type->size, 1));
    int status = elements ? unpack_values(values, type, count, elements, &arena) : -ENOMEM;
    if (status == 0)
        return array_in_memory(type, rank, shape, elements, &arena, out);
    arena_free(&arena);
    return status;
}
