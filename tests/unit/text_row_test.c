/* text_row_test.c: the fast paths over a line of text agree with plain C. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "formats/text_decimals.h"
#include "formats/text_row.h"

#undef fail
#include <cmocka.h>

static void append_random_number(struct buffer *line)
{
    buffer_printf(line, "%s%ld.", random() % 2 ? "-" : "", random() % 11);
    for (long decimals = random() % 11; decimals > 0; decimals--)
        buffer_append_byte(line, (char)('0' + random() % 10));
    if (random() % 16 == 0)
        buffer_printf(line, "e%ld", random() % 20 - 10);
}

static void values_round_as_strtof_does(void **)
{
    float parsed[500];
    struct text_layout layout = {.dimensions = COUNT_OF(parsed), .separator = ' '};
    struct buffer line = {};
    srandom(1);
    for (int round = 0; round < 2000; round++) {
        line.size = 0;
        for (size_t i = 0; i < COUNT_OF(parsed); i++) {
            buffer_repeat(&line, ' ', i ? 1 + (random() % 50 == 0) : 0);
            append_random_number(&line);
        }
        char *next = buffer_text(&line);
        assert_int_equal(text_row_parse(&layout, buffer_span(&line), parsed), 0);
        for (size_t i = 0; i < COUNT_OF(parsed); i++) {
            float expected = strtof(next, &next);
            assert_memory_equal(&parsed[i], &expected, sizeof expected);
        }
    }
    buffer_free(&line);
}

typedef size_t taker(struct span *rest, char separator, size_t most, void *out);

static void check_taken(taker *take, struct span line, size_t plain)
{
    float parsed[1500];
    struct span rest = line;
    assert_int_equal(take(&rest, ',', COUNT_OF(parsed), parsed), plain);
    char *next = (char *)line.data;
    for (size_t i = 0; i < plain; i++) {
        float expected = strtof(next, &next);
        next += *next == ',';
        assert_memory_equal(&parsed[i], &expected, sizeof expected);
    }
    assert_ptr_equal(rest.data, next);
    assert_int_equal(rest.size, line.data + line.size - next);
}

static void a_run_of_decimals_ends_before_any_other_field(void **)
{
    static const char *const others[] = {
        "",    "-",   ".",     "0.5 ", " 0.5",   "0.5x",       "0.:",        "0./",        ":.5",
        "/.5", "0/5", "--0.5", "0.5.", "0.\xb5", "0.1234567x", "0.x2345678", "0.x12345678"};
    struct buffer line = {};
    srandom(3);
    for (size_t plain = 0; plain < 1400; plain++) {
        line.size = 0;
        for (size_t i = 0; i < plain; i++) {
            buffer_repeat(&line, ',', i > 0);
            if (plain % 7)
                append_random_number(&line);
            else
                buffer_append_byte(&line, (char)('0' + i % 10));
        }
        if (plain % 3)
            buffer_printf(&line, ",%s,0.5", others[random() % COUNT_OF(others)]);
        buffer_text(&line);
        check_taken(text_take_decimals, buffer_span(&line), plain);
        check_taken(text_take_decimals_singly, buffer_span(&line), plain);
    }
    buffer_free(&line);
}

static void fields_are_counted_at_every_length(void **)
{
    char line[5000];
    srandom(2);
    for (size_t size = 1; size <= sizeof line; size += 1 + size / 100) {
        size_t words = 0, commas = 0;
        for (size_t i = 0; i < size; i++) {
            line[i] = " \t,a\xa0"[i + 1 == size ? 3 : size % 2 ? 2 : random() % 5];
            words += !is_blank(line[i]) && (i == 0 || is_blank(line[i - 1]));
            commas += line[i] == ',';
        }
        assert_int_equal(text_count_fields((struct span){line, size}, ' '), words);
        assert_int_equal(text_count_fields((struct span){line, size}, ','), commas + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_round_as_strtof_does),
        cmocka_unit_test(a_run_of_decimals_ends_before_any_other_field),
        cmocka_unit_test(fields_are_counted_at_every_length)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
