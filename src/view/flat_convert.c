/* flat_convert.c: writes elements in the flat type that was chosen for them. */
#include <math.h>

#include "array/value.h"
#include "view/escape.h"
#include "view/flat_steps.h"

static void write_nan(const struct dtype *type, char *out)
{
    static const long double wide = NAN; /* static, so that its padding is zero */
    uint64_t bits = type->kind == DTYPE_BFLOAT ? 0x7fc0
                    : type->size == 2          ? 0x7e00
                    : type->size == 4          ? 0x7fc00000
                                               : 0x7ff8000000000000;
    memcpy(out, type->size > sizeof bits ? (const void *)&wide : &bits, type->size);
}

static void write_missing(const struct dtype *to, char *out)
{
    if (to->kind == DTYPE_COMPOUND) {
        for (size_t i = 0; i < to->member_count; i++)
            write_missing(to->members[i].type, out + to->members[i].offset);
    } else if (to->kind == DTYPE_ARRAY || to->kind == DTYPE_COMPLEX) {
        for (size_t at = 0; at < to->size; at += to->base->size)
            write_missing(to->base, out + at);
    } else if (to->kind == DTYPE_FLOAT || to->kind == DTYPE_BFLOAT) {
        write_nan(to, out);
    } else {
        memset(out, 0, to->size);
    }
}

static void write_utf32(struct span text, char *out, size_t size)
{
    size_t at = 0;
    for (; text.size && at < size; at += sizeof(uint32_t)) {
        uint32_t character = escape_take_character(&text);
        memcpy(out + at, &character, sizeof character);
    }
    memset(out + at, 0, size - at);
}

static int write_integer_as_double(const struct dtype *from, const char *element, bool may_round,
                                   char *out)
{
    uint64_t bits = value_integer(from, element);
    bool is_signed = (from->kind == DTYPE_ENUM ? from->base : from)->kind == DTYPE_INT;
    bool is_negative = is_signed && (int64_t)bits < 0;
    uint64_t magnitude = is_negative ? 0 - bits : bits;
    if (!may_round && magnitude && magnitude >> __builtin_ctzll(magnitude) >> 53)
        return fail(EIO, "a masked integer is too large for float64, which stands for it in "
                         "binary formats; use .csv or .json");
    double value = is_negative ? -(double)magnitude : (double)magnitude;
    memcpy(out, &value, sizeof value);
    return 0;
}

static int convert_element(const struct dtype *from, const struct dtype *to, const char *element,
                           char *out)
{
    switch (from->kind) {
    case DTYPE_COMPOUND:
        for (size_t i = 0; i < from->member_count; i++)
            TRY(flat_convert(from->members[i].type, to->members[i].type,
                             element + from->members[i].offset, 1, out + to->members[i].offset));
        return 0;
    case DTYPE_ARRAY:
    case DTYPE_COMPLEX:
        return flat_convert(from->base, to->base, element, from->size / from->base->size, out);
    case DTYPE_OPTIONAL:
        if (element[from->size - 1] && from->may_round)
            return write_integer_as_double(from->base, element, true, out);
        if (element[from->size - 1])
            return flat_convert(from->base, to, element, 1, out);
        write_missing(to, out);
        return 0;
    case DTYPE_STRING:
        write_utf32(value_span(from, element), out, to->size);
        return 0;
    default:
        return write_integer_as_double(from, element, false, out);
    }
}

int flat_convert(const struct dtype *from, const struct dtype *to, const char *elements,
                 size_t count, char *out)
{
    if (from == to) {
        memcpy(out, elements, count * to->size);
    } else if (from->kind == DTYPE_FLOAT || from->kind == DTYPE_BFLOAT) {
        float batch[256]; /* `out` may be unaligned */
        for (size_t done = 0; done < count; done += COUNT_OF(batch)) {
            size_t taken = MIN(count - done, COUNT_OF(batch));
            values_to_float(from, elements + done * from->size, taken, batch);
            memcpy(out + done * sizeof *batch, batch, taken * sizeof *batch);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            TRY(convert_element(from, to, elements + i * from->size, out + i * to->size));
    }
    return 0;
}
