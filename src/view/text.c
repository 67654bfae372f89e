/* text.c: the .txt, .csv and .tsv views, which arrange cells into lines. */
#include "view/openers.h"
#include "view/records.h"

struct text_encoder {
    struct encoder encoder;
    struct printer printer;
    struct cell_style style;
    uint64_t per_line; /* elements */
};

static int encode_numbers(const struct encoder *encoder, const void *values, uint64_t first,
                          size_t count, struct buffer *out)
{
    const struct text_encoder *text = (const struct text_encoder *)encoder;
    struct numeral_run run = {.separator = (char)text->style.dialect,
                              .width = text->style.is_aligned ? text->printer.width : 0,
                              .per_line = text->per_line,
                              .column = first % text->per_line};
    numeral_append(out, text->printer.numeral, values, count, &run);
    return buffer_status(out);
}

static int measure_numbers(const struct encoder *encoder, const void *values, uint64_t,
                           size_t count, uint64_t *size)
{
    const struct text_encoder *text = (const struct text_encoder *)encoder;
    *size = encoder->width ? count * encoder->width
                           : numeral_measure(text->printer.numeral, values,
                                             text->printer.type->size, count, false);
    return 0;
}

static int encode_cells(const struct encoder *encoder, const void *values, uint64_t first,
                        size_t count, struct buffer *out)
{
    const struct text_encoder *text = (const struct text_encoder *)encoder;
    const char *elements = values;
    uint64_t left_in_line = text->per_line - first % text->per_line;
    while (count > 0) {
        size_t taken = MIN(count, left_in_line);
        cells_append(out, &text->style, &text->printer, elements, taken);
        if (taken == left_in_line)
            cells_end_line(out);
        elements += taken * text->printer.type->size;
        count -= taken;
        left_in_line = text->per_line;
    }
    return buffer_status(out);
}

static int encode_records(const struct encoder *encoder, const void *values, uint64_t, size_t count,
                          struct buffer *out)
{
    const struct text_encoder *text = (const struct text_encoder *)encoder;
    records_append(out, &text->style, &text->printer, values, count);
    return buffer_status(out);
}

static int measure_records(const struct encoder *encoder, const void *values, uint64_t,
                           size_t count, uint64_t *size)
{
    const struct text_encoder *text = (const struct text_encoder *)encoder;
    return records_measure(&text->style, &text->printer, values, count, size);
}

/* A line to each, with as many cells as it has items. */
static int encode_sequences(const struct encoder *encoder, const void *values, uint64_t,
                            size_t count, struct buffer *out)
{
    const struct text_encoder *text = (const struct text_encoder *)encoder;
    const struct printer *item = text->printer.children;
    struct cell_style style = text->style;
    for (size_t i = 0; i < count; i++) {
        struct span items = value_span(text->printer.type, (const char *)values + i * sizeof items);
        size_t length = items.size / item->type->size;
        if (length == 0) {
            buffer_append_byte(out, '\n');
            continue;
        }
        style.is_alone = style.dialect == DIALECT_CSV && length * item->columns == 1;
        cells_append(out, &style, item, items.data, length);
        cells_end_line(out);
    }
    return buffer_status(out);
}

static void destroy(struct encoder *encoder)
{
    printer_release(&((struct text_encoder *)encoder)->printer);
}

static const struct encoder_ops cell_ops = {.encode = encode_cells, .destroy = destroy};
static const struct encoder_ops sequence_ops = {.encode = encode_sequences, .destroy = destroy};
static const struct encoder_ops number_ops = {
    .encode = encode_numbers, .measure = measure_numbers, .destroy = destroy};
static const struct encoder_ops record_ops = {
    .encode = encode_records, .measure = measure_records, .destroy = destroy};

static int arrange(struct text_encoder *text, enum dialect dialect, struct text_style style)
{
    struct encoder *encoder = &text->encoder;
    const struct array *array = encoder->array;
    const struct dtype *type = array->type;
    TRY(printer_build(&text->printer, type));
    if (text->printer.numeral)
        encoder->ops = &number_ops;
    else if (records_can_batch(&text->printer))
        encoder->ops = &record_ops;
    else if (type->kind == DTYPE_SEQUENCE)
        encoder->ops = &sequence_ops;

    bool is_record = dtype_unmasked(type)->kind == DTYPE_COMPOUND;
    bool is_one_line = style.one_line && array->rank == 1;
    bool has_rows = !is_record && (array->rank > 1 || is_one_line);
    text->per_line = has_rows ? MAX(array->shape[array->rank - 1], 1) : 1;
    text->style = (struct cell_style){
        .dialect = dialect,
        .is_aligned = dialect == DIALECT_TXT && !is_one_line && array->count != 1,
        .is_alone = text->per_line == 1 && text->printer.columns == 1,
    };
    if (text->style.is_aligned)
        encoder->width = text->printer.row_size;

    if (is_record && dialect != DIALECT_TXT && !style.no_header) {
        TRY(cells_append_names(&encoder->header, &text->style, &text->printer));
        cells_end_line(&encoder->header);
    }
    return 0;
}

static int open_dialect(enum dialect dialect, struct array *array, struct text_style style,
                        struct encoder **out)
{
    struct encoder *encoder;
    TRY(encoder_new(sizeof(struct text_encoder), &cell_ops, array, &encoder));
    int status = arrange((struct text_encoder *)encoder, dialect, style);
    return encoder_finish(encoder, status, out);
}

int txt_open(struct array *array, struct text_style style, struct encoder **out)
{
    return open_dialect(DIALECT_TXT, array, style, out);
}

int csv_open(struct array *array, struct text_style style, struct encoder **out)
{
    return open_dialect(DIALECT_CSV, array, style, out);
}

int tsv_open(struct array *array, struct text_style style, struct encoder **out)
{
    return open_dialect(DIALECT_TSV, array, style, out);
}
