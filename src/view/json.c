/* json.c: the .json view, and JSON lines. */
#include "view/json_value.h"
#include "view/openers.h"
#include "view/records.h"

enum {
    /* A shape such as (3, 0) has no elements to stream, so its brackets are held in memory. */
    MAX_EMPTY_LISTS = 1 << 22
};

struct json_encoder {
    struct encoder encoder;
    struct printer printer;
};

static const struct printer *printer_of(const struct encoder *encoder)
{
    return &((const struct json_encoder *)encoder)->printer;
}

static int encode_nested(const struct encoder *encoder, const void *values, uint64_t first,
                         size_t count, struct buffer *out)
{
    const struct array *array = encoder->array;
    json_append_run(out, printer_of(encoder), values, array->rank, array->shape, first, count);
    return buffer_status(out);
}

static int measure_numbers(const struct encoder *encoder, const void *values, uint64_t first,
                           size_t count, uint64_t *size)
{
    const struct array *array = encoder->array;
    *size = json_measure_run(printer_of(encoder), values, array->rank, array->shape, first, count);
    return 0;
}

static bool holds_last(const struct encoder *encoder, uint64_t first, size_t count)
{
    return count && first + count == encoder->array->count;
}

/* For one axis, where only commas stand between them. */
static int encode_records(const struct encoder *encoder, const void *values, uint64_t first,
                          size_t count, struct buffer *out)
{
    records_append(out, nullptr, printer_of(encoder), values, count);
    TRY(buffer_status(out));
    out->size -= holds_last(encoder, first, count);
    return 0;
}

static int measure_records(const struct encoder *encoder, const void *values, uint64_t first,
                           size_t count, uint64_t *size)
{
    TRY(records_measure(nullptr, printer_of(encoder), values, count, size));
    *size -= holds_last(encoder, first, count);
    return 0;
}

static int encode_lines(const struct encoder *encoder, const void *values, uint64_t, size_t count,
                        struct buffer *out)
{
    const struct printer *printer = printer_of(encoder);
    for (size_t i = 0; i < count; i++) {
        json_append_value(out, printer, (const char *)values + i * printer->type->size);
        buffer_append_byte(out, '\n');
    }
    return buffer_status(out);
}

static void destroy(struct encoder *encoder)
{
    printer_release(&((struct json_encoder *)encoder)->printer);
}

static const struct encoder_ops nested_ops = {.encode = encode_nested, .destroy = destroy};
static const struct encoder_ops number_ops = {
    .encode = encode_nested, .measure = measure_numbers, .destroy = destroy};
static const struct encoder_ops record_ops = {
    .encode = encode_records, .measure = measure_records, .destroy = destroy};
static const struct encoder_ops line_ops = {.encode = encode_lines, .destroy = destroy};

static void append_empty_lists(struct buffer *out, const uint64_t *shape)
{
    buffer_append_byte(out, '[');
    for (uint64_t i = 0; i < shape[0]; i++) {
        if (i)
            buffer_append_byte(out, ',');
        append_empty_lists(out, shape + 1);
    }
    buffer_append_byte(out, ']');
}

/* `shape` holds a 0. */
static int append_empty_array(struct buffer *out, const uint64_t *shape)
{
    uint64_t lists = 1, total = 0;
    for (const uint64_t *size = shape; *size; size++) {
        if (*size > (MAX_EMPTY_LISTS - total) / lists)
            return fail(EFBIG,
                        "its empty shape is over %d lists in JSON; take a slice, or see the "
                        "shape in .info",
                        MAX_EMPTY_LISTS);
        lists *= *size;
        total += lists;
    }
    append_empty_lists(out, shape);
    return 0;
}

static int open_with(const struct encoder_ops *ops, struct array *array, struct encoder **out)
{
    struct encoder *encoder;
    TRY(encoder_new(sizeof(struct json_encoder), ops, array, &encoder));
    int status = printer_build(&((struct json_encoder *)encoder)->printer, encoder->array->type);
    return encoder_finish(encoder, status, out);
}

int json_open(struct array *array, struct text_style, struct encoder **out)
{
    struct encoder *encoder;
    TRY(open_with(dtype_is_real(array->type) ? &number_ops : &nested_ops, array, &encoder));
    if (encoder->array->rank == 1 && records_can_batch(printer_of(encoder)))
        encoder->ops = &record_ops;
    int status = 0;
    if (encoder->array->count == 0) {
        status = append_empty_array(&encoder->header, encoder->array->shape);
    } else {
        buffer_repeat(&encoder->header, '[', (size_t)encoder->array->rank);
        buffer_repeat(&encoder->footer, ']', (size_t)encoder->array->rank);
    }
    buffer_append_byte(&encoder->footer, '\n');
    return encoder_finish(encoder, status, out);
}

int json_lines_open(struct array *array, struct encoder **out)
{
    return open_with(&line_ops, array, out);
}
