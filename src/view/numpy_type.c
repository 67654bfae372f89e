/* numpy_type.c: element types in NumPy's words. */
#include "view/numpy_type.h"

#include <inttypes.h>

#include "view/escape.h"
#include "view/flat.h"

static const struct {
    const char *name;
    char code;
} kinds[] = {
    [DTYPE_INT] = {"int", 'i'},     [DTYPE_UINT] = {"uint", 'u'},
    [DTYPE_FLOAT] = {"float", 'f'}, [DTYPE_BFLOAT] = {"bfloat", 'V'},
    [DTYPE_BOOL] = {"bool", 'b'},   [DTYPE_COMPLEX] = {"complex", 'c'},
    [DTYPE_OPAQUE] = {"void", 'V'}, [DTYPE_CHARS] = {"string", 'S'},
    [DTYPE_STRING] = {"string", 0}, [DTYPE_COMPOUND] = {"compound", 0},
};

static const char *const tuple_brackets[] = {[NUMPY_PYTHON] = "()", [NUMPY_JSON] = "[]"};

void numpy_append_shape(struct buffer *out, int rank, const uint64_t *shape,
                        enum numpy_syntax syntax)
{
    buffer_append_byte(out, tuple_brackets[syntax][0]);
    for (int axis = 0; axis < rank; axis++)
        buffer_printf(out, "%s%" PRIu64, axis ? ", " : "", shape[axis]);
    if (rank == 1 && syntax == NUMPY_PYTHON)
        buffer_append_byte(out, ',');
    buffer_append_byte(out, tuple_brackets[syntax][1]);
}

/* A name with no character in it that JSON would escape. */
static void append_word(struct buffer *out, const struct dtype *type, bool is_masked)
{
    bool is_whole = dtype_is_integer(type) || type->kind == DTYPE_BOOL || type->kind == DTYPE_ENUM;
    if (is_masked && is_whole) {
        buffer_append_text(out, "float64");
    } else if (type->kind == DTYPE_OPTIONAL || type->kind == DTYPE_ENUM) {
        append_word(out, type->base, type->kind == DTYPE_OPTIONAL);
    } else if (type->kind == DTYPE_ARRAY) {
        append_word(out, type->base, is_masked);
        numpy_append_shape(out, type->rank, type->shape, NUMPY_JSON);
    } else if (type->kind == DTYPE_SEQUENCE ||
               (type->kind == DTYPE_COMPLEX && type->base->kind != DTYPE_FLOAT)) {
        buffer_append_text(out, type->kind == DTYPE_SEQUENCE ? "sequence<" : "complex<");
        append_word(out, type->base, is_masked);
        buffer_append_byte(out, '>');
    } else {
        buffer_append_text(out, kinds[type->kind].name);
        if (type->kind != DTYPE_BOOL && type->kind != DTYPE_COMPOUND && !dtype_is_text(type))
            buffer_printf(out, "%zu", 8 * type->size);
    }
}

static void append_field_list(struct buffer *out, const struct dtype *compound)
{
    for (size_t i = 0; i < compound->member_count; i++) {
        const struct dtype *field = compound->members[i].type;
        const struct dtype *item = field->kind == DTYPE_ARRAY ? field->base : field;
        buffer_append_text(out, i ? ", {\"name\": " : "[{\"name\": ");
        escape_append_json(out, span_of(compound->members[i].name));
        buffer_append_text(out, ", \"dtype\": ");
        numpy_append_type_json(out, item);
        if (field != item) {
            buffer_append_text(out, ", \"shape\": ");
            numpy_append_shape(out, field->rank, field->shape, NUMPY_JSON);
        }
        buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, ']');
}

void numpy_append_type_name(struct buffer *out, const struct dtype *type)
{
    if (type->kind == DTYPE_COMPOUND)
        append_field_list(out, type);
    else
        append_word(out, type, false);
}

void numpy_append_type_json(struct buffer *out, const struct dtype *type)
{
    const char *quote = type->kind == DTYPE_COMPOUND ? "" : "\"";
    buffer_append_text(out, quote);
    numpy_append_type_name(out, type);
    buffer_append_text(out, quote);
}

/* The type, then its shape if it is an array. */
static void append_shaped(struct buffer *out, const struct dtype *type, enum numpy_syntax syntax)
{
    numpy_append_descr(out, type->kind == DTYPE_ARRAY ? type->base : type, syntax);
    if (type->kind == DTYPE_ARRAY) {
        buffer_append_text(out, ", ");
        numpy_append_shape(out, type->rank, type->shape, syntax);
    }
}

static void append_fields(struct buffer *out, const struct dtype_member *fields, size_t count,
                          enum numpy_syntax syntax)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, i ? ", " : "[");
        buffer_append_byte(out, tuple_brackets[syntax][0]);
        if (syntax == NUMPY_JSON)
            escape_append_json(out, span_of(fields[i].name));
        else
            escape_append_python(out, span_of(fields[i].name));
        buffer_append_text(out, ", ");
        append_shaped(out, fields[i].type, syntax);
        buffer_append_byte(out, tuple_brackets[syntax][1]);
    }
    buffer_append_byte(out, ']');
}

void numpy_append_descr(struct buffer *out, const struct dtype *type, enum numpy_syntax syntax)
{
    char quote = syntax == NUMPY_JSON ? '"' : '\'';
    if (type->kind == DTYPE_COMPOUND) {
        append_fields(out, type->members, type->member_count, syntax);
    } else if (type->kind == DTYPE_COMPLEX && type->base->kind != DTYPE_FLOAT) {
        const struct dtype_member pair[] = {{.name = "r", .type = type->base},
                                            {.name = "i", .type = type->base}};
        append_fields(out, pair, COUNT_OF(pair), syntax);
    } else if (type->kind == DTYPE_ARRAY) {
        buffer_append_byte(out, tuple_brackets[syntax][0]);
        append_shaped(out, type, syntax);
        buffer_append_byte(out, tuple_brackets[syntax][1]);
    } else if (type->kind == DTYPE_ENUM) {
        numpy_append_descr(out, type->base, syntax);
    } else if (flat_is_utf32(type)) {
        buffer_printf(out, "%c<U%zu%c", quote, type->size / sizeof(uint32_t), quote);
    } else {
        bool has_order = type->size > 1 && type->kind != DTYPE_CHARS && type->kind != DTYPE_OPAQUE;
        buffer_printf(out, "%c%c%c%zu%c", quote, has_order ? '<' : '|', kinds[type->kind].code,
                      type->size, quote);
    }
}
