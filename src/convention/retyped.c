/* retyped.c: arrays that only change the type of the elements of another. */
#include "convention/decoders.h"

#include "array/value.h"

static int retyped_read(struct array *array, const struct selection *selection, void *out,
                        struct arena *arena)
{
    return array_read(array->base, selection, out, arena);
}

int retyped_array(struct array *base, struct dtype *type, struct array **out)
{
    static const struct array_ops ops = {.read = retyped_read};
    return array_new_around(sizeof(struct array), &ops, base, type, base->rank, base->shape, out);
}

static int retyped_convert_booleans(void *context, const void *from, size_t count, void *to,
                                    struct arena *)
{
    const struct dtype *type = context;
    const char *integers = from;
    char *booleans = to;
    for (size_t i = 0; i < count; i++)
        booleans[i] = (char)(type->size == 1 ? integers[i] != 0
                                             : value_integer(type, integers + i * type->size) != 0);
    return 0;
}

int retyped_booleans(struct array *base, struct array **out)
{
    if (!dtype_is_integer(base->type) && base->type->kind != DTYPE_BOOL)
        return fail_broken("booleans are not stored as integers");
    struct conversion conversion = {retyped_convert_booleans, nullptr, base->type};
    return array_convert(base, dtype_number(DTYPE_BOOL, 1), conversion, out);
}

int retyped_read_integers(struct array *array, uint64_t first, size_t count, uint64_t *out)
{
    TRY(array_read_run(array, first, count, out, nullptr));
    for (size_t i = count; i--;) /* backwards, to widen in place */
        out[i] = value_integer(array->type, (const char *)out + i * array->type->size);
    return 0;
}
