/* wrappers.c: what the wrappers have in common, and those that only change an array's type. */
#include "convention/wrappers.h"

#include "array/value.h"

int wrapper_new(size_t size, const struct array_ops *ops, struct array *base, struct dtype *type,
                int rank, const uint64_t *shape, struct array **out)
{
    TRY(array_new(size, ops, type, rank, shape, out));
    ((struct wrapper *)*out)->base = array_ref(base);
    for (int axis = 0; axis < MIN(rank, base->rank); axis++)
        (*out)->tile[axis] = base->tile[axis];
    return 0;
}

void wrapper_destroy(struct array *array)
{
    array_unref(wrapper_base(array));
}

int wrapper_convert_to_optional(struct array *base, struct dtype *type,
                                struct conversion conversion, struct array **out)
{
    if (type->kind == DTYPE_OPTIONAL)
        return array_convert(base, type, conversion, out);
    struct dtype *optional;
    int status = dtype_new_around(DTYPE_OPTIONAL, type, &optional);
    if (status < 0) {
        if (conversion.destroy)
            conversion.destroy(conversion.context);
        return status;
    }
    status = array_convert(base, optional, conversion, out);
    dtype_unref(optional);
    return status;
}

static int retyped_read(struct array *array, const struct selection *selection, void *out,
                        struct arena *arena)
{
    return array_read(wrapper_base(array), selection, out, arena);
}

static void retyped_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    array_plan(wrapper_base(array), selection, plan);
}

int retyped_array(struct array *base, struct dtype *type, struct array **out)
{
    static const struct array_ops ops = {retyped_read, retyped_plan, wrapper_destroy};
    return wrapper_new(sizeof(struct wrapper), &ops, base, type, base->rank, base->shape, out);
}

static int retyped_convert_booleans(void *context, const void *from, size_t count, void *to,
                                    struct arena *arena)
{
    (void)arena;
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
    struct conversion conversion = {retyped_convert_booleans, NULL, base->type};
    return array_convert(base, dtype_number(DTYPE_BOOL, 1), conversion, out);
}

int retyped_read_integers(struct array *array, uint64_t first, size_t count, uint64_t *out)
{
    TRY(array_read_run(array, first, count, out, NULL));
    for (size_t i = count; i--;) /* backwards, to widen in place */
        out[i] = value_integer(array->type, (const char *)out + i * array->type->size);
    return 0;
}
