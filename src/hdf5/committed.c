/* committed.c: a committed datatype, as a file of one line that describes it. */
#include <inttypes.h>

#include "hdf5/objects.h"
#include "hdf5/unpack.h"

static void append_type(struct buffer *out, const struct dtype *type);

static void append_members(struct buffer *out, const struct dtype *type)
{
    buffer_append_text(out, " {");
    for (size_t i = 0; i < type->member_count; i++) {
        const struct dtype_member *member = &type->members[i];
        buffer_append_text(out, i ? ", " : "");
        for (const char *letter = member->name; *letter; letter++)
            buffer_append(out, (unsigned char)*letter < ' ' ? "?" : letter, 1);
        if (type->kind == DTYPE_COMPOUND) {
            buffer_append_text(out, ": ");
            append_type(out, member->type);
        } else if (type->base && type->base->kind == DTYPE_INT) {
            buffer_printf(out, " = %" PRId64, (int64_t)member->value);
        } else {
            buffer_printf(out, " = %" PRIu64, member->value);
        }
    }
    buffer_append_byte(out, '}');
}

static void append_type(struct buffer *out, const struct dtype *type)
{
    static const char *const names[] = {
        [DTYPE_INT] = "int",           [DTYPE_UINT] = "uint",     [DTYPE_FLOAT] = "float",
        [DTYPE_BFLOAT] = "bfloat",     [DTYPE_BOOL] = "bool",     [DTYPE_COMPLEX] = "complex",
        [DTYPE_ENUM] = "enum of ",     [DTYPE_OPAQUE] = "opaque", [DTYPE_CHARS] = "string",
        [DTYPE_STRING] = "string",     [DTYPE_ARRAY] = "",        [DTYPE_SEQUENCE] = "sequence of ",
        [DTYPE_COMPOUND] = "compound", [DTYPE_OPTIONAL] = ""};
    buffer_append_text(out, type == dtype_reference() ? "reference" : names[type->kind]);
    if (dtype_is_real(type) || type->kind == DTYPE_COMPLEX)
        buffer_printf(out, "%zu", 8 * type->size);
    else if (type->kind == DTYPE_OPAQUE || type->kind == DTYPE_CHARS)
        buffer_printf(out, "(%zu)", type->size);
    else if (type->base)
        append_type(out, type->base);
    for (int axis = 0; type->kind == DTYPE_ARRAY && axis < type->rank; axis++)
        buffer_printf(out, "[%" PRIu64 "]", type->shape[axis]);
    if (type->kind == DTYPE_ENUM || type->kind == DTYPE_COMPOUND)
        append_members(out, type);
}

int committed_take(const struct identity *identity, struct wire *in, struct object **out)
{
    static const struct object_ops ops = {.attributes = attributes_read};
    struct element *element;
    TRY(element_take(in, &element));
    struct buffer line = {};
    append_type(&line, element->type);
    buffer_append_byte(&line, '\n');
    element_unref(element);
    struct array *bytes = nullptr;
    uint64_t size = line.size;
    int status = buffer_status(&line);
    if (status == 0)
        status = unpack_array(buffer_span(&line), dtype_number(DTYPE_UINT, 1), 1, &size, &bytes);
    buffer_free(&line);
    if (status == 0)
        status = objects_new(sizeof **out, &ops, OBJECT_FILE, identity, out);
    if (status == 0)
        (*out)->array = bytes;
    else
        array_unref(bytes);
    return status;
}
