/* cast.c: the values of a virtual dataset's source in the type of the virtual dataset. */
#include "array/basic.h"
#include "array/value.h"
#include "hdf5/routes.h"

struct cast {
    struct dtype *from, *to;
};

static bool is_number(const struct dtype *type)
{
    return dtype_is_real(type) || type->kind == DTYPE_BOOL || type->kind == DTYPE_ENUM;
}

static bool can_cast(const struct dtype *from, const struct dtype *to)
{
    if (dtype_equal(from, to))
        return true;
    if (dtype_is_integer(to) || (to->kind == DTYPE_FLOAT && to->size >= sizeof(float)))
        return is_number(from);
    if (from->kind != to->kind)
        return false;
    if (to->kind == DTYPE_COMPLEX || to->kind == DTYPE_ARRAY)
        return from->size / from->base->size == to->size / to->base->size &&
               can_cast(from->base, to->base);
    for (size_t i = 0; to->kind == DTYPE_COMPOUND && i < to->member_count; i++) {
        const struct dtype_member *field = dtype_find_member(from, span_of(to->members[i].name));
        if (!field || !can_cast(field->type, to->members[i].type))
            return false;
    }
    return to->kind == DTYPE_COMPOUND || to->kind == DTYPE_CHARS;
}

/* A long double holds every number exactly, so each is rounded only once. */
static long double load_number(const struct dtype *type, const char *element)
{
    if (type->kind != DTYPE_FLOAT && type->kind != DTYPE_BFLOAT) {
        uint64_t bits = value_integer(type, element);
        bool is_signed = (type->kind == DTYPE_ENUM ? type->base : type)->kind == DTYPE_INT;
        return is_signed ? (long double)(int64_t)bits : (long double)bits;
    }
    if (type->size > sizeof(double)) {
        long double wide;
        memcpy(&wide, element, sizeof wide);
        return wide;
    }
    double value;
    values_to_double(type, element, 1, &value);
    return value;
}

static void store_integer(const struct dtype *type, long double value, char *out)
{
    bool is_signed = type->kind == DTYPE_INT;
    uint64_t highest = UINT64_MAX >> (64 - 8 * type->size + is_signed);
    uint64_t bits = 0;
    if (value >= (long double)highest)
        bits = highest;
    else if (value > 0)
        bits = (uint64_t)value;
    else if (is_signed && value < 0)
        bits = value < -(long double)highest - 1 ? ~highest : (uint64_t)(int64_t)value;
    memcpy(out, &bits, type->size);
}

static void store_float(const struct dtype *type, long double value, char *out)
{
    if (type->size == sizeof(float)) {
        memcpy(out, &(float){(float)value}, sizeof(float));
    } else if (type->size == sizeof(double)) {
        memcpy(out, &(double){(double)value}, sizeof(double));
    } else {
        memset(out, 0, sizeof value);
        memcpy(out, &value, LONG_DOUBLE_BYTES);
    }
}

static void cast_element(const struct dtype *from, const char *in, const struct dtype *to,
                         char *out)
{
    if (dtype_equal(from, to)) {
        memcpy(out, in, to->size);
    } else if (dtype_is_integer(to)) {
        store_integer(to, load_number(from, in), out);
    } else if (to->kind == DTYPE_FLOAT) {
        store_float(to, load_number(from, in), out);
    } else if (to->kind == DTYPE_CHARS) {
        memset(out, 0, to->size);
        memcpy(out, in, strnlen(in, MIN(from->size, to->size)));
    } else if (to->kind == DTYPE_COMPOUND) {
        for (const struct dtype_member *own = to->members; own < to->members + to->member_count;
             own++) {
            const struct dtype_member *field = dtype_find_member(from, span_of(own->name));
            cast_element(field->type, in + field->offset, own->type, out + own->offset);
        }
    } else {
        for (size_t i = 0; i < to->size / to->base->size; i++)
            cast_element(from->base, in + i * from->base->size, to->base, out + i * to->base->size);
    }
}

static int convert(void *context, const void *from, size_t count, void *to, struct arena *)
{
    const struct cast *cast = context;
    for (size_t i = 0; i < count; i++)
        cast_element(cast->from, (const char *)from + i * cast->from->size, cast->to,
                     (char *)to + i * cast->to->size);
    return 0;
}

int cast_array(struct array *base, struct dtype *type, struct array **out)
{
    if (dtype_equal(base->type, type)) {
        *out = array_ref(base);
        return 0;
    }
    if (!can_cast(base->type, type))
        return fail(EIO, "its type cannot be converted to that of the virtual dataset");
    struct cast *cast = allocate(1, sizeof *cast);
    if (!cast)
        return -ENOMEM;
    /* The new array keeps both types alive. */
    *cast = (struct cast){base->type, type};
    return array_convert(base, type, (struct conversion){convert, free, cast}, out);
}
