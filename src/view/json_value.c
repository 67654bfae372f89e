/* json_value.c: elements of any type as JSON. */
#include "view/json_value.h"

#include "view/escape.h"

static bool is_number(const struct printer *printer)
{
    return printer->numeral && printer->type->kind != DTYPE_BOOL;
}

/* Each element is followed by a comma, or by "],[" if it ends a row. */
static void append_rows(struct buffer *out, const struct printer *printer, const char *elements,
                        size_t count, uint64_t row, uint64_t column)
{
    if (is_number(printer)) {
        struct numeral_run run = {',', .is_json = true, .per_line = row, .column = column};
        numeral_append(out, printer->numeral, elements, count, &run);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        json_append_value(out, printer, elements + i * printer->type->size);
        if (++column == row) {
            buffer_append_text(out, "],[");
            column = 0;
        } else {
            buffer_append_byte(out, ',');
        }
    }
}

static void drop(struct buffer *out, const char *last_text)
{
    if (!out->failed)
        out->size -= strlen(last_text);
}

void json_append_run(struct buffer *out, const struct printer *printer, const char *elements,
                     int rank, const uint64_t *shape, uint64_t first, size_t count)
{
    uint64_t row = rank > 0 ? shape[rank - 1] : 1, plane = rank > 1 ? row * shape[rank - 2] : row;
    while (count > 0) {
        size_t taken = MIN(count, plane - first % plane);
        append_rows(out, printer, elements, taken, row, first % row);
        elements += taken * printer->type->size;
        first += taken;
        count -= taken;
        if (first % plane)
            return;

        int ended = 0;
        for (uint64_t at = first; ended < rank && at % shape[rank - 1 - ended] == 0; ended++)
            at /= shape[rank - 1 - ended];
        drop(out, "],[");
        if (ended < rank) {
            buffer_repeat(out, ']', (size_t)ended);
            buffer_append_byte(out, ',');
            buffer_repeat(out, '[', (size_t)ended);
        }
    }
}

uint64_t json_measure_run(const struct printer *printer, const char *elements, int rank,
                          const uint64_t *shape, uint64_t first, size_t count)
{
    uint64_t size = numeral_measure(printer->numeral, elements, printer->type->size, count, true);
    uint64_t end = first + count, period = 1;
    for (int axis = rank - 1; axis > 0; axis--) {
        period *= shape[axis];
        size += 2 * (end / period - first / period);
    }
    bool holds_last = rank == 0 || end == period * shape[0];
    return holds_last ? size - 1 - 2 * (uint64_t)MAX(rank - 1, 0) : size;
}

static void append_list(struct buffer *out, const struct printer *item, const char *elements,
                        int rank, const uint64_t *shape, size_t count)
{
    buffer_repeat(out, '[', (size_t)rank);
    if (count)
        json_append_run(out, item, elements, rank, shape, 0, count);
    buffer_repeat(out, ']', (size_t)rank);
}

static void append_object(struct buffer *out, const struct printer *printer, const char *element)
{
    for (size_t i = 0; i < printer->type->member_count; i++) {
        const struct printer *field = &printer->children[i];
        buffer_append_byte(out, i ? ',' : '{');
        buffer_append(out, field->key.data, field->key.size);
        json_append_value(out, field, element + field->offset);
    }
    buffer_append_byte(out, '}');
}

void json_append_value(struct buffer *out, const struct printer *printer, const char *element)
{
    const struct dtype *type = printer->type;
    switch (type->kind) {
    case DTYPE_INT:
    case DTYPE_UINT:
    case DTYPE_FLOAT:
    case DTYPE_BFLOAT:
        append_rows(out, printer, element, 1, 0, 0);
        drop(out, ",");
        break;
    case DTYPE_BOOL:
        buffer_append_text(out, *element ? "true" : "false");
        break;
    case DTYPE_COMPLEX:
        append_list(out, printer->children, element, 1, &(uint64_t){2}, 2);
        break;
    case DTYPE_ENUM: {
        const char *label = printer_label(printer, element);
        if (label)
            escape_append_json(out, span_of(label));
        else
            json_append_value(out, printer->children, element);
        break;
    }
    case DTYPE_OPAQUE:
        buffer_append_byte(out, '"');
        escape_append_hex(out, (struct span){element, type->size});
        buffer_append_byte(out, '"');
        break;
    case DTYPE_CHARS:
    case DTYPE_STRING:
        escape_append_json(out, value_span(printer->type, element));
        break;
    case DTYPE_SEQUENCE: {
        struct span items = value_span(printer->type, element);
        uint64_t count = items.size / type->base->size;
        append_list(out, printer->children, items.data, 1, &count, count);
        break;
    }
    case DTYPE_ARRAY:
        append_list(out, printer->children, element, type->rank, type->shape, printer->repeat);
        break;
    case DTYPE_COMPOUND:
        append_object(out, printer, element);
        break;
    case DTYPE_OPTIONAL:
        if (printer_is_present(printer, element))
            json_append_value(out, printer->children, element);
        else
            buffer_append_text(out, "null");
        break;
    }
}
