/* number_search.c: the shortest digits of the floats that Dragonbox does not know, by trial. */
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number_layout.h"

enum {
    SIGN_BIT = 0x8000,
    EXPONENT_RANGE = 256
};

/* A float of 16 bits. */
struct small_format {
    int fraction_bits, bias;
    /* For each magnitude, what search_small gave; 0 until it is first printed. */
    _Atomic uint32_t *found;
};

/* The bits of infinity give the value that would follow the largest, which bounds its rounding. */
static double small_magnitude(const struct small_format *format, unsigned bits)
{
    int exponent = (int)(bits >> format->fraction_bits);
    exponent += exponent == 0;
    return ldexp(bits - ((unsigned)(exponent - 1) << format->fraction_bits),
                 exponent - format->bias - format->fraction_bits);
}

static double scale(double value, int exponent)
{
    double power = pow(10, abs(exponent));
    return exponent < 0 ? value / power : value * power;
}

/* Tries ever finer decimals until one rounds to `bits`, and packs its significand and exponent. A
 * double has 42 bits to spare for this, and is exact wherever there can be a tie. */
static uint32_t search_small(const struct small_format *format, unsigned bits)
{
    double value = small_magnitude(format, bits);
    double low = (value + small_magnitude(format, bits - 1)) / 2;
    double high = (value + small_magnitude(format, bits + 1)) / 2;
    for (int exponent = (int)floor(log10(value));; exponent--) {
        uint32_t nearest = (uint32_t)lrint(scale(value, -exponent));
        /* Above a power of two there is more room than below it, so try the next one up too. */
        for (uint32_t significand = nearest; significand <= nearest + 1; significand++) {
            double tried = scale(significand, exponent);
            if (bits % 2 ? low < tried && tried < high : low <= tried && tried <= high)
                return significand * EXPONENT_RANGE + (uint32_t)(exponent + EXPONENT_RANGE / 2);
        }
    }
}

static char *print_small(char *out, const struct small_format *format, uint16_t signed_bits)
{
    unsigned bits = signed_bits % SIGN_BIT, infinite = SIGN_BIT - (1U << format->fraction_bits);
    bool is_negative = signed_bits & SIGN_BIT;
    if (bits == 0 || bits >= infinite) {
        double value = bits == 0 ? 0 : bits == infinite ? INFINITY : NAN;
        return number_print_special(out, is_negative ? -value : value);
    }
    uint32_t found = atomic_load_explicit(&format->found[bits], memory_order_relaxed);
    if (!found) {
        found = search_small(format, bits);
        atomic_store_explicit(&format->found[bits], found, memory_order_relaxed);
    }
    *out = '-';
    return number_print_decimal(out + is_negative, found / EXPONENT_RANGE,
                                (int)(found % EXPONENT_RANGE) - EXPONENT_RANGE / 2);
}

char *number_print_half(char *out, uint16_t bits)
{
    static _Atomic uint32_t found[SIGN_BIT];
    return print_small(out, &(struct small_format){10, 15, found}, bits);
}

char *number_print_bfloat(char *out, uint16_t bits)
{
    static _Atomic uint32_t found[SIGN_BIT];
    return print_small(out, &(struct small_format){7, 127, found}, bits);
}

struct long_decimal {
    char digits[NUMBER_ROOM];
    int count, point;
};

/* Spelled as an integer and an exponent, since the decimal point depends on the locale. */
static bool reads_back(const struct long_decimal *decimal, long double value)
{
    char text[2 * NUMBER_ROOM];
    snprintf(text, sizeof text, "%.*se%d", decimal->count, decimal->digits,
             decimal->point - decimal->count);
    return strtold(text, nullptr) == value;
}

/* False if no decimal of `count` digits stands for `value`. */
static bool round_long(struct long_decimal *out, long double value, int count)
{
    char text[2 * NUMBER_ROOM];
    snprintf(text, sizeof text, "%.*Le", count - 1, value);
    const char *exponent = strrchr(text, 'e');
    *out = (struct long_decimal){{text[0]}, count, (int)strtol(exponent + 1, nullptr, 10) + 1};
    memcpy(out->digits + 1, exponent - (count - 1), (size_t)count - 1);
    if (reads_back(out, value))
        return true;
    /* The next one up, as in search_small. */
    while (out->count > 0 && out->digits[out->count - 1] == '9')
        out->count--;
    if (out->count == 0)
        *out = (struct long_decimal){"0", 1, out->point + 1};
    out->digits[out->count - 1]++;
    return reads_back(out, value);
}

char *number_print_long_double(char *out, long double value)
{
    if (value == 0 || !isfinite(value))
        return number_print_special(out, (double)value);
    struct long_decimal best = {}, tried;
    for (int fewest = 1, most = LDBL_DECIMAL_DIG; fewest <= most;) {
        int middle = (fewest + most + 1) / 2;
        if (round_long(&tried, fabsl(value), middle)) {
            best = tried;
            most = middle - 1;
        } else {
            fewest = middle + 1;
        }
    }
    /* The x87 format has encodings that are no number, and nothing reads back as those. */
    if (best.count == 0)
        return number_print_special(out, NAN);
    *out = '-';
    return number_print_digits(out + (value < 0), best.digits, best.count, best.point);
}
