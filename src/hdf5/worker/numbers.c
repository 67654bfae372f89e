/* numbers.c: picks the machine's number that holds every value of an HDF5 integer or float. */
#include "hdf5/worker/numbers.h"

#include <float.h>

#include "hdf5/worker/narrow_integers.h"

struct float_format {
    enum dtype_kind kind;
    size_t size, exponent_bits, mantissa_bits;
};

static const struct float_format float_formats[] = {
    {DTYPE_FLOAT, 4, 8, 23},
    {DTYPE_FLOAT, 8, 11, 52},
    {DTYPE_FLOAT, 2, 5, 10},
    {DTYPE_BFLOAT, 2, 8, 7},
};

/* The stored type itself, with at most its bytes reversed. */
static struct number keep_bits(hid_t stored, enum dtype_kind kind)
{
    struct number number = {kind, H5Tget_size(stored), STORED_AS_IS, H5Tcopy(stored)};
    if (number.size > 1 && H5Tget_order(stored) == H5T_ORDER_BE) {
        number.form = STORED_SWAPPED;
        H5Tset_order(number.memory, H5T_ORDER_LE);
    }
    return number;
}

static bool uses_every_bit(hid_t stored)
{
    return H5Tget_precision(stored) == 8 * H5Tget_size(stored) && H5Tget_offset(stored) == 0;
}

static struct number choose_integer(hid_t stored, bool is_bitfield)
{
    bool is_signed = !is_bitfield && H5Tget_sign(stored) == H5T_SGN_2;
    enum dtype_kind kind = is_signed ? DTYPE_INT : DTYPE_UINT;
    size_t stored_size = H5Tget_size(stored);
    if (H5Tget_precision(stored) > 64)
        return keep_bits(stored, DTYPE_OPAQUE);
    size_t width = 0;
    while (width < 3 && ((size_t)1 << width) < stored_size)
        width++;
    if (stored_size == (size_t)1 << width && uses_every_bit(stored))
        return keep_bits(stored, kind);
    if (!narrow_integers_register())
        return (struct number){.memory = H5I_INVALID_HID};
    const hid_t bitfields[] = {H5T_STD_B8LE, H5T_STD_B16LE, H5T_STD_B32LE, H5T_STD_B64LE};
    const hid_t signeds[] = {H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE};
    const hid_t unsigneds[] = {H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE};
    const hid_t *family = is_signed ? signeds : unsigneds;
    hid_t memory = H5Tcopy((is_bitfield ? bitfields : family)[width]);
    return (struct number){kind, (size_t)1 << width, STORED_FOREIGN, memory};
}

struct float_fields {
    size_t sign_at, exponent_at, exponent_bits, mantissa_at, mantissa_bits, bias;
    bool has_implied_bit;
};

static bool has_format(const struct float_fields *fields, const struct float_format *format)
{
    return fields->has_implied_bit && fields->sign_at == 8 * format->size - 1 &&
           fields->exponent_at == format->mantissa_bits &&
           fields->exponent_bits == format->exponent_bits && fields->mantissa_at == 0 &&
           fields->mantissa_bits == format->mantissa_bits &&
           fields->bias == ((size_t)1 << (format->exponent_bits - 1)) - 1;
}

/* The limits are those of <float.h>. */
static bool fits_in(const struct float_fields *fields, int digits, int lowest, int highest)
{
    if (fields->exponent_bits > 32 || fields->bias > UINT32_MAX)
        return false;
    int64_t own_digits = (int64_t)fields->mantissa_bits + fields->has_implied_bit;
    int64_t own_highest = ((int64_t)1 << fields->exponent_bits) - 1 - (int64_t)fields->bias;
    int64_t own_lowest = 2 - (int64_t)fields->bias;
    return own_digits <= digits && own_highest <= highest &&
           own_lowest - own_digits >= lowest - digits;
}

static struct number widen_to(hid_t native)
{
    return (struct number){DTYPE_FLOAT, H5Tget_size(native), STORED_FOREIGN, H5Tcopy(native)};
}

static struct number choose_float(hid_t stored)
{
    struct float_fields fields = {.bias = H5Tget_ebias(stored),
                                  .has_implied_bit = H5Tget_norm(stored) == H5T_NORM_IMPLIED};
    if (H5Tget_fields(stored, &fields.sign_at, &fields.exponent_at, &fields.exponent_bits,
                      &fields.mantissa_at, &fields.mantissa_bits) < 0)
        return (struct number){.memory = H5I_INVALID_HID};
    size_t size = H5Tget_size(stored);
    if (H5Tget_order(stored) != H5T_ORDER_VAX && uses_every_bit(stored))
        for (size_t i = 0; i < COUNT_OF(float_formats); i++)
            if (float_formats[i].size == size && has_format(&fields, &float_formats[i]))
                return keep_bits(stored, float_formats[i].kind);
    if (size <= sizeof(float) && fits_in(&fields, FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP))
        return widen_to(H5T_NATIVE_FLOAT);
    if (fits_in(&fields, DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP))
        return widen_to(H5T_NATIVE_DOUBLE);
    if (fits_in(&fields, LDBL_MANT_DIG, LDBL_MIN_EXP, LDBL_MAX_EXP))
        return widen_to(H5T_NATIVE_LDOUBLE);
    return keep_bits(stored, DTYPE_OPAQUE);
}

struct number number_choose(hid_t stored)
{
    H5T_class_t class = H5Tget_class(stored);
    size_t precision = H5Tget_precision(stored);
    /* libhdf5 would convert bits that lie outside the element. */
    if (precision == 0 || precision + (size_t)H5Tget_offset(stored) > 8 * H5Tget_size(stored))
        return (struct number){.memory = H5I_INVALID_HID};
    return class == H5T_FLOAT ? choose_float(stored)
                              : choose_integer(stored, class == H5T_BITFIELD);
}
