/* records.c: many records of a compound at once, as cells or as JSON. */
#include "view/records.h"

#include "view/json_value.h"

enum {
    MOST_FIELDS = 1024 /* each takes a digit batch */
};

bool records_can_batch(const struct printer *printer)
{
    return printer->type->kind == DTYPE_COMPOUND && printer->type->member_count <= MOST_FIELDS;
}

static const struct printer *unmasked(const struct printer *field)
{
    return field->type->kind == DTYPE_OPTIONAL ? field->children : field;
}

/* nullptr unless these values are spelt as numbers. */
static const struct numeral *numeral_in(const struct cell_style *style, const struct printer *field)
{
    return style || field->type->kind != DTYPE_BOOL ? field->numeral : nullptr;
}

/* Any value, with its separator after it. */
static void append_value(struct buffer *out, const struct cell_style *style,
                         const struct printer *field, const char *element)
{
    if (style) {
        cells_append(out, style, field, element, 1);
    } else {
        json_append_value(out, field, element);
        buffer_append_byte(out, ',');
    }
}

/* One field of the records of a batch. */
struct column {
    const struct numeral *numeral;
    struct numeral_run layout;
    struct digit_batch batch;
};

static inline void append_field(struct buffer *out, const struct cell_style *style,
                                const struct printer *field, const struct column *column,
                                const char *element, size_t index)
{
    if (!column->numeral || (!field->numeral && !printer_is_present(field, element))) {
        append_value(out, style, field, element);
        return;
    }
    char *end = buffer_reserve(out, NUMBER_ROOM);
    if (!end)
        return;
    end = column->batch.sizes[index]
              ? numeral_copy(end, &column->batch, index, column->layout.width)
              : numeral_print(end, column->numeral, element, &column->layout);
    *end++ = column->layout.separator;
    out->size = (size_t)(end - out->data);
}

static void append_record(struct buffer *out, const struct cell_style *style,
                          const struct printer *printer, const struct column *columns,
                          const char *record, size_t index)
{
    if (!style)
        buffer_append_byte(out, '{');
    const struct printer *field = printer->children, *end = field + printer->type->member_count;
    for (; field < end; field++, columns++) {
        if (!style)
            buffer_append(out, field->key.data, field->key.size);
        append_field(out, style, field, columns, record + field->offset, index);
    }
    if (style) {
        cells_end_line(out);
    } else if (!out->failed) {
        out->size--;
        buffer_append_text(out, "},");
    }
}

static void fill_column(struct column *column, const struct cell_style *style,
                        const struct printer *field, const char *records, size_t stride,
                        size_t count)
{
    size_t width = unmasked(field)->width;
    column->numeral = numeral_in(style, unmasked(field));
    column->layout =
        style ? (struct numeral_run){(char)style->dialect, .width = style->is_aligned ? width : 0}
              : (struct numeral_run){',', .is_json = true};
    if (column->numeral)
        numeral_fill(&column->batch, column->numeral, records + field->offset, stride, count);
}

void records_append(struct buffer *out, const struct cell_style *style,
                    const struct printer *printer, const char *records, size_t count)
{
    const struct dtype *type = printer->type;
    struct column *columns = allocate_uninitialised(type->member_count, sizeof *columns);
    out->failed |= !columns;
    for (size_t taken; columns && count > 0; count -= taken) {
        taken = MIN(count, DIGIT_BATCH);
        for (size_t i = 0; i < type->member_count; i++)
            fill_column(&columns[i], style, &printer->children[i], records, type->size, taken);
        for (size_t i = 0; i < taken; i++, records += type->size)
            append_record(out, style, printer, columns, records, i);
    }
    free(columns);
}

int records_measure(const struct cell_style *style, const struct printer *printer,
                    const char *records, size_t count, uint64_t *size)
{
    size_t stride = printer->type->size;
    struct buffer text = {};
    *size = style ? 0 : count * strlen("{}");
    for (size_t which = 0; which < printer->type->member_count; which++) {
        const struct printer *field = &printer->children[which];
        const char *elements = records + field->offset;
        text.size = 0;
        if (style && style->is_aligned && field->row_size)
            *size += count * field->row_size;
        else if (numeral_in(style, field))
            *size += numeral_measure(field->numeral, elements, stride, count, !style);
        else
            for (size_t i = 0; i < count; i++)
                append_value(&text, style, field, elements + i * stride);
        *size += text.size + (style ? 0 : count * field->key.size);
    }
    int status = buffer_status(&text);
    buffer_free(&text);
    return status;
}
