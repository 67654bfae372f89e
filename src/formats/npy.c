/* npy.c: NumPy's .npy: a Python dictionary that gives the type, order and shape, then the values.
 */
#include "array/basic.h"
#include "array/value.h"
#include "formats/format.h"
#include "formats/text_fields.h"

#define SIGNATURE "\x93NUMPY"

struct header {
    struct dtype *type;
    bool is_big_endian, is_fortran;
    uint64_t shape[2];
    uint64_t size;
};

static bool recognise(const struct format *, const struct input *input)
{
    return span_starts_with(input->head, SIGNATURE);
}

/* Skips blanks and then `token`, if that is there. */
static bool accept(struct span *rest, const char *token)
{
    *rest = text_skip_blanks(*rest);
    if (!span_starts_with(*rest, token))
        return false;
    *rest = span_after(*rest, strlen(token));
    return true;
}

static bool accept_quote(struct span *rest)
{
    return accept(rest, "'") || accept(rest, "\"");
}

static bool accept_count(struct span *rest, uint64_t *count)
{
    *rest = text_skip_blanks(*rest);
    struct span digits = {rest->data, 0};
    while (digits.size < rest->size && rest->data[digits.size] >= '0' &&
           rest->data[digits.size] <= '9')
        digits.size++;
    *rest = span_after(*rest, digits.size);
    accept(rest, "L"); /* from Python 2 */
    return text_to_count(digits, count);
}

/* What follows "'NAME':", or nothing. */
static struct span value_of(struct span dictionary, const char *name)
{
    const char *found = memmem(dictionary.data, dictionary.size, name, strlen(name));
    struct span rest = span_after(dictionary, found ? (size_t)(found - dictionary.data) : 0);
    if (!accept(&rest, name) || !accept_quote(&rest) || !accept(&rest, ":"))
        rest.size = 0;
    return rest;
}

static int parse_type(struct span value, struct header *header)
{
    struct span rest = value;
    bool is_string = accept_quote(&rest);
    header->is_big_endian = accept(&rest, ">");
    bool has_order = header->is_big_endian || accept(&rest, "<") || accept(&rest, "|");
    enum dtype_kind kind = accept(&rest, "f")   ? DTYPE_FLOAT
                           : accept(&rest, "i") ? DTYPE_INT
                           : accept(&rest, "u") ? DTYPE_UINT
                                                : DTYPE_OPAQUE;
    uint64_t size;
    /* A long double's layout is that of the machine that wrote it. */
    if (is_string && has_order && accept_count(&rest, &size) && size <= 8 && accept_quote(&rest))
        header->type = dtype_number(kind, size);
    if (header->type)
        return 0;
    value = text_skip_blanks(value);
    value = text_cut_cell(&value, ',');
    return fail(EINVAL, "its type is %.*s, but a table holds integers or floats of up to 8 bytes",
                SPAN_ARGS(value));
}

static int parse_shape(struct span value, struct header *header)
{
    if (accept(&value, "(") && accept_count(&value, &header->shape[0]) && accept(&value, ",") &&
        accept_count(&value, &header->shape[1]) &&
        (accept(&value, ")") || (accept(&value, ",") && accept(&value, ")"))))
        return format_check_dimensions(header->shape[1]);
    return fail(EINVAL, "its array does not have 2 axes, as a table must");
}

static int parse_header(struct span head, struct header *header)
{
    if (!span_starts_with(head, SIGNATURE) || head.size < 12 || head.data[6] < 1 ||
        head.data[6] > 3)
        return fail(EINVAL, "it does not start as a NumPy file of version 1, 2 or 3 does");
    size_t start = head.data[6] == 1 ? 10 : 12;
    header->size = start + (load_uint32(head.data + 8) & (start == 10 ? UINT16_MAX : UINT32_MAX));
    struct span dictionary = {head.data + start, MIN(header->size, head.size) - start};
    struct span order = value_of(dictionary, "fortran_order");
    header->is_fortran = accept(&order, "True");
    if (!header->is_fortran && !accept(&order, "False"))
        return fail(EINVAL, "its header is cut short or damaged");
    TRY(parse_type(value_of(dictionary, "descr"), header));
    return parse_shape(value_of(dictionary, "shape"), header);
}

static int swap_bytes(void *type, const void *from, size_t count, void *to, struct arena *)
{
    size_t size = ((struct dtype *)type)->size;
    values_swap_bytes(memcpy(to, from, count * size), count, size);
    return 0;
}

static void replace_vectors(struct table_parts *parts, struct array *vectors)
{
    array_unref(parts->vectors);
    parts->vectors = vectors;
    parts->placement = (struct placement){};
}

static int read_npy(const struct format *, const struct input *input, struct reading *out)
{
    struct header header = {};
    struct table_parts *parts = &out->parts;
    uint64_t end;
    TRY(parse_header(input->head, &header));
    TRY(format_check_matrix(input, header.size, header.shape[0], header.shape[1], header.type->size,
                            &end));
    if (end < input->size)
        buffer_append_text(&parts->warnings, "the file goes on after its first array\n");
    TRY(format_open_matrix(input, header.size, header.type, header.shape[header.is_fortran],
                           header.shape[!header.is_fortran], parts));
    struct array *changed;
    if (header.is_big_endian) {
        struct conversion swap = {.convert = swap_bytes, .context = header.type};
        TRY(array_convert(parts->vectors, header.type, swap, &changed));
        replace_vectors(parts, changed);
    }
    if (header.is_fortran) {
        TRY(array_transpose(parts->vectors, &changed));
        replace_vectors(parts, changed);
    }
    return 0;
}

const struct format npy_format = {.name = "npy", .recognise = recognise, .read = read_npy};
