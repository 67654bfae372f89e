/* masked.c: values that may be missing, as a mask or as special values say. */
#include "convention/decoders.h"

int masked_by_conversion(struct array *base, struct dtype *type, struct conversion conversion,
                         struct array **out)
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

/* A value and its mask lie just as an optional does, with the flag the other way round. */
static int masked_convert(void *context, const void *from, size_t count, void *to, struct arena *)
{
    size_t size = ((const struct dtype *)context)->size;
    memcpy(to, from, count * (size + 1));
    for (char *element = to; count--; element += size + 1) {
        element[size] = (char)!element[size];
        if (!element[size])
            memset(element, 0, size);
    }
    return 0;
}

int masked_array(struct array *values, struct array *mask, struct array **out)
{
    if (mask->type->size != 1 || (mask->type->kind != DTYPE_BOOL && !dtype_is_integer(mask->type)))
        return fail_broken("the mask is not boolean");
    bool fits = mask->rank == values->rank;
    for (int axis = 0; fits && axis < mask->rank; axis++)
        fits = mask->shape[axis] == values->shape[axis];
    if (!fits)
        return fail_broken("the mask and the values differ in shape");

    const struct column columns[] = {{.name = "values", .array = values},
                                     {.name = "mask", .array = mask}};
    struct array *pairs;
    TRY(columns_array(columns, COUNT_OF(columns), &pairs));
    struct conversion conversion = {masked_convert, nullptr, values->type};
    int status = masked_by_conversion(pairs, values->type, conversion, out);
    array_unref(pairs);
    return status;
}

struct missing_values {
    size_t count;
    uint64_t values[];
};

static int masked_convert_by_value(void *context, const void *from, size_t count, void *to,
                                   struct arena *)
{
    const struct missing_values *missing = context;
    char *element = to;
    for (size_t i = 0; i < count; i++, element += sizeof(uint64_t) + 1) {
        uint64_t value;
        memcpy(&value, (const char *)from + i * sizeof value, sizeof value);
        bool is_present = true;
        for (size_t which = 0; which < missing->count; which++)
            is_present &= value != missing->values[which];
        value = is_present ? value : 0;
        memcpy(element, &value, sizeof value);
        element[sizeof value] = (char)is_present;
    }
    return 0;
}

int masked_by_value(struct array *values, const uint64_t *missing, size_t count, struct array **out)
{
    struct missing_values *copy = allocate(1, sizeof *copy + count * sizeof *missing);
    if (!copy)
        return -ENOMEM;
    copy->count = count;
    memcpy(copy->values, missing, count * sizeof *missing);
    struct conversion conversion = {masked_convert_by_value, free, copy};
    TRY(masked_by_conversion(values, values->type, conversion, out));
    (*out)->type->may_round = true; /* as xarray does; the type is new, and not yet shared */
    return 0;
}
