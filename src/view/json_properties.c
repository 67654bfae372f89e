/* json_properties.c: arrays and properties as JSON in memory, for the documents. */
#include "view/json_properties.h"

#include "view/escape.h"
#include "view/openers.h"

enum {
    INDENT = 2
};

int json_append_array(struct buffer *out, struct array *array)
{
    struct encoder *encoder;
    TRY(json_open(array, (struct text_style){}, &encoder));
    struct arena arena = {};
    void *values;
    buffer_append(out, encoder->header.data, encoder->header.size);
    int status = array_load(encoder->array, &arena, &values);
    if (status == 0)
        status = encoder->ops->encode(encoder, values, 0, encoder->array->count, out);
    buffer_append(out, encoder->footer.data, encoder->footer.size - strlen("\n"));
    arena_free(&arena);
    encoder_free(encoder);
    return status < 0 ? status : buffer_status(out);
}

static void append_error(struct buffer *out, const char *cause)
{
    buffer_append_text(out, "{\"error\": ");
    escape_append_json(out, span_of(cause));
    buffer_append_byte(out, '}');
}

static int append_property(struct buffer *out, const struct property *property, int depth)
{
    if (property->nested)
        return json_append_properties(out, property->nested, depth);
    if (property->error) {
        append_error(out, property->error);
    } else if (!property->value) {
        buffer_append_text(out, "null");
    } else {
        size_t start = out->size;
        int status = json_append_array(out, property->value);
        if (status == 0 || error_is_transient(status))
            return status;
        out->size = start;
        append_error(out, error_text());
    }
    return 0;
}

static void start_line(struct buffer *out, int depth)
{
    buffer_append_byte(out, '\n');
    buffer_repeat(out, ' ', (size_t)depth * INDENT);
}

void json_start_member(struct buffer *out, const char *name, int depth)
{
    if (!out->failed && out->data[out->size - 1] != '{')
        buffer_append_byte(out, ',');
    start_line(out, depth + 1);
    escape_append_json(out, span_of(name));
    buffer_append_text(out, ": ");
}

int json_finish_object(struct buffer *out, const struct properties *list, int depth)
{
    TRY(properties_status(list));
    for (size_t i = 0; i < list->count; i++) {
        json_start_member(out, list->items[i].name, depth);
        TRY(append_property(out, &list->items[i], depth + 1));
    }
    if (list->count)
        start_line(out, depth);
    buffer_append_byte(out, '}');
    return buffer_status(out);
}

int json_append_properties(struct buffer *out, const struct properties *list, int depth)
{
    buffer_append_byte(out, '{');
    return json_finish_object(out, list, depth);
}
