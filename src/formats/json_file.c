/* json_file.c: steps through objects and lists, and leaves all but the plainest values to jansson.
 */
#include "formats/json_file.h"

#include "formats/text_fields.h"

/* Twice the largest tokenizer in common use. */
#define LARGEST_DOCUMENT (64 * MIB)

enum {
    DEEPEST = 256
};

/* The text ends in a NUL, which no token has. */
static char peek(struct json_reader *reader)
{
    struct span *rest = &reader->rest;
    while (*rest->data == ' ' || *rest->data == '\n' || *rest->data == '\r' || *rest->data == '\t')
        *rest = span_after(*rest, 1);
    return *rest->data;
}

static bool accept(struct json_reader *reader, char token)
{
    bool is_there = peek(reader) == token;
    reader->rest = span_after(reader->rest, is_there);
    return is_there;
}

static int fail_damaged(const struct json_reader *reader, const char *cause)
{
    return fail(EINVAL, "its JSON is damaged at byte %td: %s", reader->rest.data - reader->text,
                cause);
}

int json_reader_open(struct file *file, uint64_t offset, uint64_t size, struct json_reader *out)
{
    *out = (struct json_reader){0};
    if (size > LARGEST_DOCUMENT)
        return fail(EFBIG, "its JSON is larger than the limit of %zu MiB", LARGEST_DOCUMENT / MIB);
    out->text = allocate(size + 1, 1);
    if (!out->text)
        return -ENOMEM;
    out->rest = (struct span){out->text, size};
    TRY(file_read(file, offset, size, out->text));
    return peek(out) == '{' ? 0 : fail(EINVAL, "its JSON is not an object");
}

void json_reader_close(struct json_reader *reader)
{
    free(reader->text);
    arena_free(&reader->arena);
}

/* Nothing may follow the outermost value. */
static int end_value(struct json_reader *reader)
{
    peek(reader);
    return reader->depth || !reader->rest.size ? 0 : fail_damaged(reader, "end of file expected");
}

int json_take(struct json_reader *reader, json_t **out)
{
    json_error_t error;
    size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL | (reader->depth ? JSON_DISABLE_EOF_CHECK : 0);
    *out = json_loadb(reader->rest.data, reader->rest.size, flags, &error);
    /* jansson gives no cause for some of its failures to allocate. */
    if (!*out && (!error.text[0] || json_error_code(&error) == json_error_out_of_memory))
        return fail(ENOMEM, "out of memory for its JSON");
    reader->rest = span_after(reader->rest, MIN((size_t)error.position, reader->rest.size));
    return *out ? 0 : fail_damaged(reader, error.text);
}

static int take_string(struct json_reader *reader, struct span *out)
{
    if (peek(reader) != '"')
        return fail_damaged(reader, "string expected");
    const char *start = reader->rest.data + 1, *end = start;
    while (*end != '"' && *end != '\\' && (unsigned char)*end >= ' ')
        end++;
    if (*end == '"') {
        *out = (struct span){start, (size_t)(end - start)};
        reader->rest = span_after(reader->rest, out->size + 2);
        return 0;
    }
    json_t *escaped;
    TRY(json_take(reader, &escaped));
    *out = json_to_span(escaped);
    int status = arena_keep(&reader->arena, out);
    json_decref(escaped);
    return status;
}

int json_take_count(struct json_reader *reader, uint64_t *out)
{
    peek(reader);
    struct span digits = {reader->rest.data, 0};
    while (digits.data[digits.size] >= '0' && digits.data[digits.size] <= '9')
        digits.size++;
    char next = digits.data[digits.size];
    if (next != '.' && next != 'e' && next != 'E' && span_to_index(digits, INT64_MAX, out)) {
        reader->rest = span_after(reader->rest, digits.size);
        return 1;
    }
    json_t *other;
    TRY(json_take(reader, &other));
    json_decref(other);
    return 0;
}

int json_walk(struct json_reader *reader, json_visitor *visit, void *context)
{
    bool is_object = accept(reader, '{');
    if (!is_object && !accept(reader, '['))
        return json_skip(reader);
    char end = is_object ? '}' : ']';
    if (accept(reader, end))
        return end_value(reader);
    if (++reader->depth > DEEPEST)
        return fail_damaged(reader, "it is nested too deeply");
    do {
        struct span name = {0};
        if (is_object)
            TRY(take_string(reader, &name));
        if (is_object && !accept(reader, ':'))
            return fail_damaged(reader, "':' expected");
        TRY(visit(context, reader, name));
    } while (accept(reader, ','));
    reader->depth--;
    return accept(reader, end) ? end_value(reader)
                               : fail_damaged(reader, "',' or a closing bracket expected");
}

static int skip_member(void *context, struct json_reader *reader, struct span name)
{
    (void)context;
    (void)name;
    return json_skip(reader);
}

int json_skip(struct json_reader *reader)
{
    char first = peek(reader);
    if (first == '{' || first == '[')
        return json_walk(reader, skip_member, NULL);
    if (first == '"')
        return take_string(reader, &(struct span){0});
    TRY(json_take_count(reader, &(uint64_t){0}));
    return 0;
}

bool json_to_count(const json_t *value, uint64_t *count)
{
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

struct span json_to_span(const json_t *value)
{
    return (struct span){json_is_string(value) ? json_string_value(value) : "",
                         json_string_length(value)};
}
