/* keys_test.c: the key index finds the first row of each key, and notices any damage. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#undef fail /* cmocka's; base/error.h has its own */
#include "base/threads.h"
#include "table/key_index.h"

enum {
    MOST_ROWS = 60000,
    KEY_ROOM = 8
};

/* Row i has the key of the number i % distinct. Other numbers are unknown. */
struct sample {
    char bytes[MOST_ROWS * KEY_ROOM];
    uint64_t offsets[MOST_ROWS + 1];
    struct key_index index;
    char *slots;
};

static struct sample *new_sample(size_t rows, size_t distinct)
{
    struct sample *sample = calloc(1, sizeof *sample);
    assert_non_null(sample);
    uint64_t *offsets = sample->offsets;
    for (size_t i = 0; i < rows; i++)
        offsets[i + 1] =
            offsets[i] + snprintf(sample->bytes + offsets[i], KEY_ROOM, "k%zu", i % distinct);
    struct key_parts parts = {.bytes = {sample->bytes, offsets[rows]},
                              .offsets = {(char *)offsets, (rows + 1) * sizeof *offsets}};
    sample->slots = calloc(1, key_index_size(rows));
    assert_int_equal(key_index_build(parts, sample->slots, &sample->index), 0);
    return sample;
}

static void free_sample(struct sample *sample)
{
    free(sample->slots);
    free(sample);
}

/* Returns how many lookups failed. The others must be right. */
static size_t look_up_all(struct key_parts parts, size_t distinct)
{
    struct key_index index;
    if (key_index_open(parts, (struct key_loader){}, &index) < 0)
        return 1;
    size_t failures = 0;
    for (size_t number = 0; number < 2 * distinct; number++) {
        char text[32];
        struct span key = {text, snprintf(text, sizeof text, "k%zu", number)};
        uint64_t row;
        if (key_index_find(&index, &key, 1, &row) < 0)
            failures++;
        else
            assert_int_equal(row, number < distinct ? number : KEY_UNKNOWN);
    }
    return failures;
}

static void every_key_gives_its_first_row(void **)
{
    for (size_t distinct = 1; distinct <= 1500; distinct += 1 + distinct / 8) {
        for (size_t rows = distinct; rows <= 2 * distinct; rows += distinct) {
            struct sample *sample = new_sample(rows, distinct);
            assert_int_equal(sample->index.parts.duplicates, rows - distinct);
            assert_int_equal(look_up_all(sample->index.parts, distinct), 0);
            free_sample(sample);
        }
    }
}

static void any_number_of_threads_build_the_same_index(void **)
{
    threads_configure(1);
    struct sample *alone = new_sample(MOST_ROWS, 50000);
    for (unsigned threads = 2; threads <= 7; threads += 5) {
        threads_configure(threads);
        struct sample *shared = new_sample(MOST_ROWS, 50000);
        assert_memory_equal(shared->slots, alone->slots, key_index_size(MOST_ROWS));
        assert_int_equal(shared->index.parts.duplicates, MOST_ROWS - 50000);
        assert_int_equal(look_up_all(shared->index.parts, 50000), 0);
        free_sample(shared);
    }
    free_sample(alone);
}

static size_t flip_each_bit(const struct sample *sample, struct span part, size_t distinct)
{
    unsigned char *bytes = (unsigned char *)part.data;
    size_t failures = 0;
    for (size_t bit = 0; bit < part.size * 8; bit++) {
        bytes[bit / 8] ^= 1U << bit % 8;
        failures += look_up_all(sample->index.parts, distinct);
        bytes[bit / 8] ^= 1U << bit % 8;
    }
    return failures;
}

static void a_flipped_bit_gives_an_error_or_the_right_row(void **)
{
    for (size_t distinct = 20; distinct <= 40; distinct += 20) {
        struct sample *sample = new_sample(40, distinct);
        assert_true(flip_each_bit(sample, sample->index.parts.slots, distinct) > 0);
        assert_true(flip_each_bit(sample, sample->index.parts.offsets, distinct) > 0);
        assert_true(flip_each_bit(sample, sample->index.parts.bytes, distinct) > 0);
        free_sample(sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_gives_its_first_row),
        cmocka_unit_test(any_number_of_threads_build_the_same_index),
        cmocka_unit_test(a_flipped_bit_gives_an_error_or_the_right_row),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
