/* views_test.c: the encoders on arrays in memory, including the types that h5py cannot write. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <jansson.h>
#include <math.h>

#include "array/basic.h"
#include "array/scan.h"
#include "base/threads.h"
#include "view/escape.h"
#include "view/flat.h"
#include "view/json_properties.h"
#include "view/numpy_type.h"
#include "view/view.h"

#define OK(call) assert_int_equal((call), 0)
#define SHAPE(...) (int)COUNT_OF(((uint64_t[]){__VA_ARGS__})), ((uint64_t[]){__VA_ARGS__})

/* Everything that a test makes, released after it. */
static struct buffer types, arrays, output;
static struct arena memory;
static struct text_style style;

static struct dtype *keep(struct dtype *type)
{
    buffer_append(&types, &type, sizeof(struct dtype *));
    return type;
}

static int release(void **)
{
    for (size_t i = 0; i < arrays.size / sizeof(struct array *); i++)
        array_unref(((struct array **)arrays.data)[i]);
    for (size_t i = 0; i < types.size / sizeof(struct dtype *); i++)
        dtype_unref(((struct dtype **)types.data)[i]);
    buffer_free(&types);
    buffer_free(&arrays);
    buffer_free(&output);
    arena_free(&memory);
    style = (struct text_style){};
    return 0;
}

static struct dtype *around(enum dtype_kind kind, struct dtype *base)
{
    struct dtype *type;
    OK(dtype_new_around(kind, base, &type));
    return keep(type);
}

static struct dtype *shaped(struct dtype *base, int rank, const uint64_t *shape)
{
    struct dtype *type;
    OK(dtype_new_array(base, rank, shape, &type));
    return keep(type);
}

static struct dtype *pair(struct dtype *a, struct dtype *b)
{
    struct dtype *type;
    OK(dtype_new_compound(
        (struct dtype_member[]){{.name = "a", .type = a}, {.name = "b", .type = b}}, 2, &type));
    return keep(type);
}

static struct array *array_of(struct dtype *type, int rank, const uint64_t *shape,
                              const void *values)
{
    struct array *array;
    OK(array_in_memory(type, rank, shape, values, nullptr, &array));
    buffer_append(&arrays, &array, sizeof(struct array *));
    return array;
}

/* Also holds the encoder to its promises about sizes. */
static int encode_run(void *context, const void *values, uint64_t first, size_t count)
{
    const struct encoder *encoder = context;
    size_t start = output.size;
    if (encoder->ops->encode)
        OK(encoder->ops->encode(encoder, values, first, count, &output));
    else
        buffer_append(&output, values, count * encoder->array->type->size);
    uint64_t size = output.size - start, measured = size;
    if (encoder->ops->measure)
        OK(encoder->ops->measure(encoder, values, first, count, &measured));
    assert_int_equal(measured, size);
    assert_true(!encoder->width || count * encoder->width == size);
    return 0;
}

/* Leaves the whole file in `output`, encoded in runs of `run` elements. */
static int render(struct array *array, const char *view, size_t run)
{
    struct encoder *encoder;
    output.size = 0;
    TRY(view_find(span_of(view))->open(array, style, &encoder));
    int status = encoder->ops->prepare ? encoder->ops->prepare(encoder) : 0;
    buffer_append(&output, encoder->header.data, encoder->header.size);
    uint64_t count = encoder->array ? encoder->array->count : 0;
    for (uint64_t first = 0; first < count && status == 0; first += run)
        status = scan_run(encoder->array, first, MIN(run, count - first), encode_run, encoder);
    buffer_append(&output, encoder->footer.data, encoder->footer.size);
    encoder_free(encoder);
    return status;
}

static const char *shown(struct array *array, const char *view)
{
    OK(render(array, view, 1000));
    return buffer_text(&output);
}

static void a_missing_number_is_never_a_false_value(void **)
{
    struct dtype *type = around(DTYPE_OPTIONAL, dtype_number(DTYPE_INT, 1));
    struct array *array = array_of(type, SHAPE(3), (int8_t[]){-7, 1, 0, 0, 0, 1});
    assert_string_equal(shown(array, "csv"), "-7\n\"\"\n0\n");
    assert_string_equal(shown(array, "tsv"), "-7\n\n0\n");
    assert_string_equal(shown(array, "txt"), "  -7\n nan\n   0\n");
    assert_string_equal(shown(array, "json"), "[-7,null,0]\n");
    const double expected[] = {-7, NAN, 0};
    assert_memory_equal(shown(array, "bin"), expected, sizeof expected);
    assert_non_null(strstr(shown(array, "npy") + 10, "'descr': '<f8'"));
    assert_memory_equal(output.data + 128, expected, sizeof expected);
    output.size = 0;
    numpy_append_type_name(&output, type);
    assert_string_equal(buffer_text(&output), "float64");
}

static void a_masked_integer_is_never_rounded(void **)
{
    struct __attribute__((packed)) {
        int64_t value;
        char is_present;
    } values[] = {{INT64_MIN, 1}, {((int64_t)1 << 53) + 1, 1}};
    struct dtype *type = around(DTYPE_OPTIONAL, dtype_number(DTYPE_INT, 8));
    assert_memory_equal(shown(array_of(type, SHAPE(1), values), "bin"), &(double){-0x1p63}, 8);
    struct array *both = array_of(type, SHAPE(2), values);
    assert_int_equal(render(both, "bin", 2), -EIO);
    assert_string_equal(shown(both, "csv"), "-9223372036854775808\n9007199254740993\n");
}

static void a_missing_label_is_empty(void **)
{
    struct __attribute__((packed)) {
        struct span label;
        char has_label, flag, has_flag;
    } rows[] = {{{"T cell", 6}, 1, 0, 0}, {{nullptr, 0}, 0, 1, 1}};
    struct dtype *type = pair(around(DTYPE_OPTIONAL, dtype_string()),
                              around(DTYPE_OPTIONAL, dtype_number(DTYPE_BOOL, 1)));
    struct array *array = array_of(type, SHAPE(2), rows);
    assert_string_equal(shown(array, "csv"), "a,b\nT cell,\n,1\n");
    assert_string_equal(shown(array, "txt"), "T\\x20cell nan\n\"\"   1\n");
    assert_string_equal(shown(array, "bin"),
                        "{\"a\":\"T cell\",\"b\":null}\n{\"a\":null,\"b\":true}\n");
    assert_non_null(strstr(shown(array, "npy") + 10, "[('a', '<U6'), ('b', '<f8')]"));
    style.no_header = true;
    assert_string_equal(shown(array, "tsv"), "T cell\t\n\t1\n");
}

static void fixed_strings_lose_only_their_padding(void **)
{
    struct dtype *type;
    OK(dtype_new_bytes(DTYPE_CHARS, 20, &type));
    keep(type);
    static const char texts[][20] = {
        "",     "a", "12345678", "1234567890123", "a\0\0\0\0\0\0\0\0\0\0\0b", "1234567890123456789",
        "tab\t"};
    static const char lines[] = "\na\n12345678\n1234567890123\na\0\0\0\0\0\0\0\0\0\0\0b\n"
                                "1234567890123456789\ntab\\t\n";
    for (size_t run = 1; run <= COUNT_OF(texts); run++) {
        OK(render(array_of(type, SHAPE(COUNT_OF(texts)), texts), "bin", run));
        assert_true(span_equal(buffer_span(&output), (struct span){lines, sizeof lines - 1}));
    }
}

static void a_vector_can_be_one_line(void **)
{
    struct array *array = array_of(dtype_number(DTYPE_FLOAT, 4), SHAPE(3), (float[]){1, -0.1F, 30});
    style.one_line = true;
    assert_string_equal(shown(array, "txt"), "1.0 -0.1 30.0\n");
    assert_string_equal(shown(array, "csv"), "1.0,-0.1,30.0\n");
}

static void bfloat16_is_widened_only_for_numpy(void **)
{
    const uint16_t bits[] = {0x3dcd, 0xc040};
    struct array *array = array_of(dtype_number(DTYPE_BFLOAT, 2), SHAPE(2), bits);
    assert_string_equal(shown(array, "csv"), "0.1\n-3.0\n");
    assert_memory_equal(shown(array, "bin"), bits, sizeof bits);
    assert_memory_equal(shown(array, "npy") + 128, ((float[]){0.10009765625F, -3}), 8);
}

static void hostile_shapes_are_refused_at_once(void **)
{
    struct dtype *byte = dtype_number(DTYPE_UINT, 1);
    assert_string_equal(shown(array_of(byte, SHAPE(2, 2, 0, 9), ""), "json"),
                        "[[[],[]],[[],[]]]\n");
    struct array *empty = array_of(byte, SHAPE(1 << 20, 1 << 30, 0), "");
    assert_int_equal(render(empty, "json", 1), -EFBIG);
    assert_string_equal(shown(empty, "csv"), "");
    struct array *wide = array_of(pair(byte, shaped(byte, SHAPE(1 << 23))), SHAPE(0), "");
    assert_int_equal(render(wide, "csv", 1), -EFBIG);

    struct properties list = {};
    properties_add(&list, "empty", empty);
    properties_add(&list, "null", nullptr);
    output.size = 0;
    OK(json_append_properties(&output, &list, 0));
    properties_free(&list);
    assert_non_null(strstr(buffer_text(&output), "{\n  \"empty\": {\"error\": \"its empty shape"));
    assert_true(span_ends_with(buffer_span(&output), "\"},\n  \"null\": null\n}"));
}

static void types_have_names_and_zarr_descriptions(void **)
{
    struct dtype *type = pair(around(DTYPE_COMPLEX, dtype_number(DTYPE_INT, 2)),
                              shaped(dtype_number(DTYPE_BOOL, 1), SHAPE(3)));
    numpy_append_descr(&output, type, NUMPY_JSON);
    assert_string_equal(buffer_text(&output),
                        "[[\"a\", [[\"r\", \"<i2\"], [\"i\", \"<i2\"]]], [\"b\", \"|b1\", [3]]]");
    output.size = 0;
    numpy_append_type_name(&output, type);
    assert_string_equal(buffer_text(&output),
                        "[{\"name\": \"a\", \"dtype\": \"complex<int16>\"}, "
                        "{\"name\": \"b\", \"dtype\": \"bool\", \"shape\": [3]}]");
}

static size_t below(size_t limit)
{
    return (size_t)lrand48() % limit;
}

static void fill_text(char *text, size_t size)
{
    static const char awkward[] = "\n\r\t\\\", \xff\xc3\xa9\x01n";
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(below(8) ? 'a' : awkward[below(sizeof awkward)]);
}

static void escapes_can_be_undone(void **)
{
    srand48(1);
    for (int round = 0; round < 20000; round++) {
        char text[50];
        size_t size = below(sizeof text);
        fill_text(text, size);
        output.size = 0;
        escape_append(&output, (struct span){text, size});
        for (const char *raw = "\n\r\t"; *raw; raw++)
            assert_null(memchr(buffer_text(&output), *raw, output.size));
        assert_int_equal(escape_undo(output.data, output.size), size);
        assert_memory_equal(output.data, text, size);
    }
    char stray[] = "\\q\\";
    assert_int_equal(escape_undo(stray, 3), 3);
}

static struct dtype *random_number(void)
{
    static const enum dtype_kind kinds[] = {DTYPE_INT, DTYPE_UINT, DTYPE_FLOAT, DTYPE_BFLOAT,
                                            DTYPE_BOOL};
    struct dtype *type = nullptr;
    while (!type) {
        enum dtype_kind kind = kinds[below(COUNT_OF(kinds))];
        type = dtype_number(kind, (size_t)1 << below(4));
    }
    return type;
}

static struct dtype *random_type(int depth)
{
    static const struct dtype_member labels[] = {{.name = "a b", .value = 7}, {.name = ""}};
    struct dtype *type;
    switch (below(depth ? 11 : 7)) {
    case 0:
        return dtype_string();
    case 1:
        OK(dtype_new_bytes(below(2) ? DTYPE_CHARS : DTYPE_OPAQUE, 5, &type));
        return keep(type);
    case 2:
        OK(dtype_new_enum(dtype_number(DTYPE_UINT, 1), labels, COUNT_OF(labels), &type));
        return keep(type);
    case 3:
        return around(DTYPE_COMPLEX, dtype_number(DTYPE_FLOAT, (size_t)2 << below(3)));
    case 7:
        return around(DTYPE_SEQUENCE, random_type(depth - 1));
    case 8:
        return around(DTYPE_OPTIONAL, random_type(depth - 1));
    case 9:
        type = random_type(depth - 1);
        return shaped(type, 1 + (int)below(2), (uint64_t[]){2, 3});
    case 10:
        type = random_type(depth - 1);
        return pair(type, random_type(depth - 1));
    default:
        return random_number();
    }
}

static char *random_values(const struct dtype *type, size_t count);

/* `out` is zeroed. */
static void fill_element(const struct dtype *type, char *out)
{
    if (type->kind == DTYPE_STRING || type->kind == DTYPE_SEQUENCE) {
        const struct dtype *item = type->base ? type->base : dtype_number(DTYPE_UINT, 1);
        size_t count = below(type->base ? 3 : 20);
        char *items = random_values(item, count);
        if (!type->base)
            fill_text(items, count);
        memcpy(out, &(struct span){items, count * item->size}, sizeof(struct span));
    } else if (type->kind == DTYPE_COMPOUND) {
        for (size_t i = 0; i < type->member_count; i++)
            fill_element(type->members[i].type, out + type->members[i].offset);
    } else if (type->kind == DTYPE_OPTIONAL) {
        if ((out[type->size - 1] = (char)below(2)))
            fill_element(type->base, out);
    } else if (type->kind == DTYPE_ARRAY) {
        for (size_t at = 0; at < type->size; at += type->base->size)
            fill_element(type->base, out + at);
    } else {
        for (size_t i = 0; i < type->size; i++)
            out[i] = (char)(below(3) ? below(256) : below(2) * 0xff);
    }
}

static char *random_values(const struct dtype *type, size_t count)
{
    char *values = arena_allocate(&memory, count * type->size + 1);
    assert_non_null(values);
    memset(values, 0, count * type->size);
    for (size_t i = 0; i < count; i++)
        fill_element(type, values + i * type->size);
    return values;
}

static void check_view(struct array *array, const char *view)
{
    int status = render(array, view, SIZE_MAX / 2);
    if (status < 0) {
        bool is_refused = status == -ENOENT;
        bool is_inexact = status == -EIO && flat_has_kind(array->type, DTYPE_OPTIONAL);
        assert_true((is_refused || is_inexact) && strstr("bin npy png", view));
        return;
    }
    size_t size = output.size;
    const char *whole = arena_copy(&memory, buffer_text(&output), size);
    OK(render(array, view, 1 + below(7)));
    assert_true(span_equal(buffer_span(&output), (struct span){whole, size}));
    if (strcmp(view, "json") == 0) {
        json_t *parsed = json_loadb(
            whole, size, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, nullptr);
        assert_non_null(parsed);
        json_decref(parsed);
    }
}

static void runs_of_any_type_join_up_and_json_is_valid(void **state)
{
    srand48(2);
    for (int round = 0; round < 2000; round++) {
        struct dtype *type = random_type(round % 4);
        int rank = (int)below(4);
        uint64_t shape[3], count = 1;
        for (int axis = 0; axis < rank; axis++)
            count *= shape[axis] =
                below(axis == rank - 1 && (rank == 1 || round % 4 == 0) ? 150 : 5);
        struct array *array = array_of(type, rank, shape, random_values(type, count));
        style.one_line = below(2);
        for (size_t i = 0; view_at(i); i++)
            check_view(array, view_at(i)->name);
        release(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_missing_number_is_never_a_false_value, release),
        cmocka_unit_test_teardown(a_masked_integer_is_never_rounded, release),
        cmocka_unit_test_teardown(a_missing_label_is_empty, release),
        cmocka_unit_test_teardown(fixed_strings_lose_only_their_padding, release),
        cmocka_unit_test_teardown(a_vector_can_be_one_line, release),
        cmocka_unit_test_teardown(bfloat16_is_widened_only_for_numpy, release),
        cmocka_unit_test_teardown(hostile_shapes_are_refused_at_once, release),
        cmocka_unit_test_teardown(types_have_names_and_zarr_descriptions, release),
        cmocka_unit_test_teardown(escapes_can_be_undone, release),
        cmocka_unit_test_teardown(runs_of_any_type_join_up_and_json_is_valid, release),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    threads_stop();
    return failures;
}
