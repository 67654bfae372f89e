/* cells.c: elements of any type, flattened into the columns of .txt, .csv and .tsv. */
#include "view/cells.h"

#include "view/escape.h"
#include "view/json_value.h"

enum {
    MAX_NAMES_MIB = 16 /* a few bytes of type can declare billions of columns */
};

/* Right-aligns the cell that began at `start`, and adds the separator. */
static inline void end_cell(struct buffer *out, const struct cell_style *style, size_t start,
                            size_t width)
{
    size_t size = out->size - start;
    if (style->is_aligned && size < width && buffer_reserve(out, width - size)) {
        memmove(out->data + start + width - size, out->data + start, size);
        memset(out->data + start, ' ', width - size);
        out->size = start + width;
    }
    buffer_append_byte(out, (char)style->dialect);
}

static inline void append_text(struct buffer *out, const struct cell_style *style, struct span text,
                               size_t width)
{
    size_t start = out->size;
    if (style->dialect == DIALECT_CSV)
        escape_append_csv(out, text, style->is_alone);
    else if (style->dialect == DIALECT_TXT && !style->is_alone)
        escape_append_word(out, text);
    else
        escape_append(out, text);
    end_cell(out, style, start, style->is_alone ? 0 : width);
}

/* In .txt an empty number would shift the columns after it, so there it is nan. */
static void append_missing(struct buffer *out, const struct cell_style *style,
                           const struct printer *printer)
{
    if (printer->type->kind == DTYPE_COMPOUND) {
        for (size_t i = 0; i < printer->type->member_count; i++)
            append_missing(out, style, &printer->children[i]);
    } else if (printer->repeat) {
        for (size_t i = 0; i < printer->repeat; i++)
            append_missing(out, style, printer->children);
    } else if (printer->numeral && style->dialect == DIALECT_TXT) {
        size_t start = out->size;
        buffer_append_text(out, "nan");
        end_cell(out, style, start, printer->width);
    } else {
        append_text(out, style, span_of(""), printer->width);
    }
}

static void append_label(struct buffer *out, const struct cell_style *style,
                         const struct printer *printer, const char *element)
{
    const char *label = printer_label(printer, element);
    if (label) {
        append_text(out, style, span_of(label), printer->width);
        return;
    }
    size_t start = out->size;
    json_append_value(out, printer->children, element);
    end_cell(out, style, start, style->is_alone ? 0 : printer->width);
}

/* A sequence has no fixed number of columns, so among others it is one cell of JSON. */
static void append_sequence(struct buffer *out, const struct cell_style *style,
                            const struct printer *printer, const char *element)
{
    struct buffer json = {};
    json_append_value(&json, printer, element);
    append_text(out, style, buffer_span(&json), 0);
    out->failed |= json.failed;
    buffer_free(&json);
}

static void append_element(struct buffer *out, const struct cell_style *style,
                           const struct printer *printer, const char *element)
{
    switch (printer->type->kind) {
    case DTYPE_CHARS:
    case DTYPE_STRING:
        append_text(out, style, value_span(printer->type, element), printer->width);
        break;
    case DTYPE_ENUM:
        append_label(out, style, printer, element);
        break;
    case DTYPE_OPAQUE:
        escape_append_hex(out, (struct span){element, printer->type->size});
        buffer_append_byte(out, (char)style->dialect);
        break;
    case DTYPE_SEQUENCE:
        append_sequence(out, style, printer, element);
        break;
    case DTYPE_COMPOUND:
        for (size_t i = 0; i < printer->type->member_count; i++)
            cells_append(out, style, &printer->children[i], element + printer->children[i].offset,
                         1);
        break;
    case DTYPE_OPTIONAL:
        if (!printer_is_present(printer, element))
            append_missing(out, style, printer);
        else if (dtype_is_text(printer->type->base))
            append_text(out, style, value_span(printer->type->base, element),
                        printer->children->width);
        else
            cells_append(out, style, printer->children, element, 1);
        break;
    default: /* COMPLEX and ARRAY */
        cells_append(out, style, printer->children, element, printer->repeat);
    }
}

void cells_append(struct buffer *out, const struct cell_style *style, const struct printer *printer,
                  const char *elements, size_t count)
{
    if (printer->numeral) {
        struct numeral_run run = {.separator = (char)style->dialect,
                                  .width = style->is_aligned ? printer->width : 0};
        numeral_append(out, printer->numeral, elements, count, &run);
        return;
    }
    for (size_t i = 0; i < count; i++)
        append_element(out, style, printer, elements + i * printer->type->size);
}

struct naming_walk {
    struct buffer *out;
    const struct cell_style *style;
    struct buffer name; /* of the column being visited */
};

static int append_names(struct naming_walk *walk, const struct printer *printer, bool is_root);

static void append_subscripts(struct buffer *name, const struct dtype *type, size_t index)
{
    size_t stride = type->size / type->base->size;
    for (int axis = 0; axis < type->rank; axis++) {
        stride /= type->shape[axis];
        buffer_printf(name, "[%zu]", index / stride);
        index %= stride;
    }
}

static int append_child_names(struct naming_walk *walk, const struct printer *printer, size_t index,
                              bool is_root)
{
    const struct dtype *type = printer->type;
    size_t size = walk->name.size;
    if (type->kind == DTYPE_COMPOUND)
        buffer_printf(&walk->name, "%s%s", is_root ? "" : ".", type->members[index].name);
    else if (type->kind == DTYPE_COMPLEX)
        buffer_append_text(&walk->name, index ? ".imag" : ".real");
    else if (type->kind == DTYPE_ARRAY)
        append_subscripts(&walk->name, type, index);
    TRY(append_names(walk, &printer->children[type->kind == DTYPE_COMPOUND ? index : 0],
                     is_root && type->kind == DTYPE_OPTIONAL));
    walk->name.size = size;
    return 0;
}

static int append_names(struct naming_walk *walk, const struct printer *printer, bool is_root)
{
    size_t count =
        printer->type->kind == DTYPE_COMPOUND ? printer->type->member_count : printer->repeat;
    for (size_t i = 0; i < count; i++)
        TRY(append_child_names(walk, printer, i, is_root));
    if (count)
        return 0;
    TRY(buffer_status(&walk->name));
    append_text(walk->out, walk->style, buffer_span(&walk->name), 0);
    if (walk->out->size > MAX_NAMES_MIB * MIB)
        return fail(EFBIG, "its header row is over %d MiB; pick fields with @NAME, or use .npy",
                    MAX_NAMES_MIB);
    return buffer_status(walk->out);
}

int cells_append_names(struct buffer *out, const struct cell_style *style,
                       const struct printer *printer)
{
    struct naming_walk walk = {.out = out, .style = style};
    int status = append_names(&walk, printer, true);
    buffer_free(&walk.name);
    return status;
}
