/* number_test.c: printed numbers against the C library's, which is slow but independent. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "view/digit_batch.h"

static char text[NUMBER_ROOM + 1];

/* Ends what a printer wrote to `text`. */
static const char *ended(char *end)
{
    *end = '\0';
    return text;
}

static uint64_t random_bits(void)
{
    uint64_t high = (uint64_t)mrand48() << 32;
    return high ^ (uint32_t)mrand48();
}

static int significant_digits(const char *number)
{
    int count = 0, zeros = 0;
    for (; *number && *number != 'e'; number++) {
        if (*number > '0') {
            count += zeros + 1;
            zeros = 0;
        } else if (*number == '0' && count) {
            zeros++;
        }
    }
    return count;
}

typedef long double reader(const char *number);

static long double read_float(const char *number)
{
    return strtof(number, nullptr);
}

static long double read_double(const char *number)
{
    return strtod(number, nullptr);
}

static long double read_long_double(const char *number)
{
    return strtold(number, nullptr);
}

/* `text` reads back as `value`, one digit fewer does not, and no decimal as long is nearer. */
static void assert_shortest(long double value, reader *read)
{
    char other[2 * NUMBER_ROOM];
    int digits = significant_digits(text);
    assert_true(read(text) == value);
    snprintf(other, sizeof other, "%.*Le", digits - 1, value);
    if (read(other) == value && read_long_double(other) != read_long_double(text))
        fail_msg("%s is nearer than %s", other, text);
    snprintf(other, sizeof other, "%.*Le", digits - 2, value);
    if (digits > 1 && read(other) == value)
        fail_msg("%s is shorter than %s", other, text);
}

static void check_float(float value)
{
    ended(number_print_float(text, value));
    assert_int_equal(number_measure_float(value), strlen(text));
    if (isfinite(value) && value != 0)
        assert_shortest(value, read_float);
}

static void check_double(double value)
{
    ended(number_print_double(text, value));
    assert_int_equal(number_measure_double(value), strlen(text));
    if (isfinite(value) && value != 0)
        assert_shortest(value, read_double);
}

static void floats_are_laid_out_as_python_does(void **)
{
    static const char *const numbers[] = {"0.0",     "-0.0",   "1.0",     "-2.5",
                                          "100.0",   "0.0001", "0.0123",  "1e-05",
                                          "1.5e-07", "1e+16",  "1.5e+30", "12345000.0",
                                          "nan",     "inf",    "-inf",    "1000000000000000.0"};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        const char *number = numbers[i];
        assert_string_equal(ended(number_print_float(text, strtof(number, nullptr))), number);
        assert_string_equal(ended(number_print_double(text, strtod(number, nullptr))), number);
        assert_string_equal(ended(number_print_long_double(text, strtold(number, nullptr))),
                            number);
    }
    assert_string_equal(ended(number_print_double(text, -NAN)), "nan");
    assert_string_equal(ended(number_print_double(text, 5e-324)), "5e-324");
}

static void floats_of_every_exponent_get_their_shortest_digits(void **)
{
    srand48(1);
    for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++) {
        double power = ldexp(1, exponent);
        check_double(power);
        check_double(nextafter(power, 0));
        check_float((float)power);
        check_float(nextafterf((float)power, 0));
        for (int i = 0; i < (abs(exponent) < 64 ? 400 : 4); i++) {
            /* Few significant bits give the ties. */
            uint64_t bits = random_bits() >> 12;
            bits &= UINT64_MAX << (i % 2 ? 0 : lrand48() % 52);
            double value = (i % 3 ? power : -power) * (1 + ldexp((double)bits, -52));
            check_double(value);
            check_float((float)value);
        }
    }
}

/* The low bits are cleared, or nearly, in turns, for powers of two and their neighbours. */
static void a_batch_of_floats_has_the_texts_of_single_ones(void **)
{
    srand48(4);
    for (int round = 0; round < 20000; round++) {
        float values[DIGIT_BATCH];
        for (int i = 0; i < DIGIT_BATCH; i++) {
            uint32_t bits = ((uint32_t)mrand48() & UINT32_MAX << round % 32) + (uint32_t)i % 3 - 1;
            memcpy(&values[i], &bits, sizeof bits);
        }
        struct digit_batch batch;
        int32_t bits[DIGIT_BATCH];
        if (!digit_batch_of_floats(&batch, memcpy(bits, values, sizeof bits), false))
            skip();
        for (int i = 0; i < DIGIT_BATCH; i++) {
            float magnitude = fabsf(values[i]);
            bool is_covered = magnitude == 0 || (magnitude >= 1e-4F && magnitude < 0x1p24F);
            ended(number_print_float(text, values[i]));
            assert_int_equal(batch.sizes[i], is_covered ? strlen(text) : 0);
            assert_memory_equal(batch.texts[i], text, batch.sizes[i]);
        }
    }
}

static void batches_of_integers_equal_printf(void **)
{
    srand48(3);
    for (int round = 0; round < 2000; round++) {
        int32_t values[DIGIT_BATCH] = {INT32_MIN, INT32_MAX};
        for (int i = 2; i < DIGIT_BATCH; i++) {
            int32_t near_power = (int32_t)pow(10, i % 10) - (int32_t)(lrand48() % 2);
            values[i] = round % 2 ? (int32_t)mrand48() >> i % 32
                        : i < 32  ? near_power
                                  : -near_power;
        }
        struct digit_batch batch;
        if (!digit_batch_of_integers(&batch, values, false))
            skip();
        for (int i = 0; i < DIGIT_BATCH; i++) {
            int size = snprintf(text, sizeof text, "%d", values[i]);
            assert_int_equal(batch.sizes[i], llabs(values[i]) < 1000000000 ? size : 0);
            assert_memory_equal(batch.texts[i], text, batch.sizes[i]);
        }
    }
}

static void long_doubles_get_their_shortest_digits(void **)
{
    srand48(2);
    for (int i = 0; i < 3000; i++) {
        long double value = ldexpl(i % 3 ? (long double)(random_bits() | 1) : 1, i % 401 - 200);
        ended(number_print_long_double(text, value));
        assert_shortest(value, read_long_double);
    }
    ended(number_print_long_double(text, -LDBL_MAX));
    assert_shortest(-LDBL_MAX, read_long_double);
}

static int fraction_bits, least_exponent; /* of the 16-bit type that read_small rounds to */

static long double read_small(const char *number)
{
    long double value = strtold(number, nullptr);
    int exponent = ilogbl(value) < least_exponent ? least_exponent : ilogbl(value);
    return ldexpl(nearbyintl(ldexpl(value, fraction_bits - exponent)), exponent - fraction_bits);
}

static void check_all_small(char *(*print)(char *out, uint16_t bits))
{
    unsigned one = 1U << fraction_bits, infinite = 0x8000 - one;
    long double value = 0;
    for (unsigned bits = 0; bits < 0x8000; bits++) {
        char negative[NUMBER_ROOM + 1];
        *print(negative, (uint16_t)(bits | 0x8000)) = '\0';
        ended(print(text, (uint16_t)bits));
        assert_string_equal(negative + (bits <= infinite), text);
        if (bits == 0 || bits >= infinite)
            assert_string_equal(text, bits == 0 ? "0.0" : bits == infinite ? "inf" : "nan");
        else
            assert_shortest(value, read_small);
        value +=
            ldexpl(1, least_exponent - fraction_bits + (bits < one ? 0 : (int)(bits / one) - 1));
    }
}

static void every_float16_gets_its_shortest_digits(void **)
{
    fraction_bits = 10;
    least_exponent = -14;
    check_all_small(number_print_half);
}

static void every_bfloat16_gets_its_shortest_digits(void **)
{
    fraction_bits = 7;
    least_exponent = -126;
    check_all_small(number_print_bfloat);
}

static void integers_keep_all_their_bits(void **)
{
    srand48(3);
    for (int i = 0; i < 20000; i++) {
        uint64_t value = i < 64 ? (uint64_t)1 << i : random_bits() >> i % 64;
        char expected[NUMBER_ROOM];
        snprintf(expected, sizeof expected, "%" PRIu64, value);
        assert_string_equal(ended(number_print_unsigned(text, value)), expected);
        snprintf(expected, sizeof expected, "%" PRId64, (int64_t)(0 - value));
        assert_string_equal(ended(number_print_signed(text, (int64_t)(0 - value))), expected);
    }
}

static void parsing_stops_where_the_number_does(void **)
{
    static const struct {
        const char *text;
        int used; /* 0 if there is no number */
        double value;
    } cases[] = {{"+1.5,", 4, 1.5},
                 {"-2e3x", 4, -2000},
                 {".5", 2, 0.5},
                 {"1e999", 5, INFINITY},
                 {"-inf", 4, -INFINITY},
                 {"1e-999", 6, 0},
                 {"+-1", 0, 0},
                 {"+", 0, 0},
                 {"", 0, 0},
                 {" 1", 0, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *start = cases[i].text, *end = start + strlen(start);
        const char *stop = cases[i].used ? start + cases[i].used : nullptr;
        double wide = 0;
        float narrow = 0;
        assert_ptr_equal(number_parse_double(start, end, &wide), stop);
        assert_ptr_equal(number_parse_float(start, end, &narrow), stop);
        assert_true(wide == cases[i].value && narrow == cases[i].value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_are_laid_out_as_python_does),
        cmocka_unit_test(floats_of_every_exponent_get_their_shortest_digits),
        cmocka_unit_test(a_batch_of_floats_has_the_texts_of_single_ones),
        cmocka_unit_test(batches_of_integers_equal_printf),
        cmocka_unit_test(long_doubles_get_their_shortest_digits),
        cmocka_unit_test(every_float16_gets_its_shortest_digits),
        cmocka_unit_test(every_bfloat16_gets_its_shortest_digits),
        cmocka_unit_test(integers_keep_all_their_bits),
        cmocka_unit_test(parsing_stops_where_the_number_does),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
