/* bin.c: the bare name and .bin: the values as they lie in memory, where they have flat bytes. */
#include "array/basic.h"
#include "array/value.h"
#include "view/escape.h"
#include "view/flat.h"
#include "view/openers.h"

/* A missing string is zeroed, and so reads as the empty one. */
static struct span span_at(const struct encoder *encoder, const void *values, size_t index)
{
    const struct dtype *type = encoder->array->type;
    return value_span(dtype_unmasked(type), (const char *)values + index * type->size);
}

/* Copies each with its padding, which the next overwrites, so no branch depends on a length. */
static void append_plain_lines(struct buffer *out, const struct dtype *type, const char *values,
                               size_t count)
{
    const struct dtype chars = {.kind = DTYPE_CHARS, .size = type->size};
    char *end = buffer_reserve(out, count * (chars.size + 1));
    if (!end)
        return;
    for (; count > 0; count--, values += chars.size) {
        memcpy(end, values, chars.size);
        end += value_span(&chars, values).size;
        *end++ = '\n';
    }
    out->size = (size_t)(end - out->data);
}

static int encode_lines(const struct encoder *encoder, const void *values, uint64_t, size_t count,
                        struct buffer *out)
{
    const struct dtype *type = encoder->array->type;
    if (type->kind == DTYPE_CHARS && !escape_is_needed((struct span){values, count * type->size})) {
        append_plain_lines(out, type, values, count);
        return buffer_status(out);
    }
    for (size_t i = 0; i < count; i++) {
        escape_append(out, span_at(encoder, values, i));
        buffer_append_byte(out, '\n');
    }
    return buffer_status(out);
}

static int encode_verbatim(const struct encoder *encoder, const void *values, uint64_t,
                           size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        struct span bytes = span_at(encoder, values, i);
        buffer_append(out, bytes.data, bytes.size);
    }
    return buffer_status(out);
}

static int measure_verbatim(const struct encoder *encoder, const void *values, uint64_t,
                            size_t count, uint64_t *size)
{
    *size = 0;
    for (size_t i = 0; i < count; i++)
        *size += span_at(encoder, values, i).size;
    return 0;
}

static const struct encoder_ops line_ops = {.encode = encode_lines};
static const struct encoder_ops verbatim_ops = {.encode = encode_verbatim,
                                                .measure = measure_verbatim};

static int open_packed(struct array *array, struct encoder **out)
{
    struct array *flat;
    TRY(flat_unmask(array, &flat));
    int status = encoder_new(sizeof(struct encoder), nullptr, flat, out);
    if (status == 0)
        (*out)->width = (*out)->array->type->size;
    array_unref(flat);
    return status;
}

static int open_unfolded(struct array *array, struct encoder **out)
{
    const struct dtype *type = dtype_unmasked(array->type);
    if (dtype_is_text(type))
        return encoder_new(sizeof(struct encoder), array->rank ? &line_ops : &verbatim_ops, array,
                           out);
    if (!type->is_variable)
        return open_packed(array, out);
    if (type->kind == DTYPE_SEQUENCE && !type->base->is_variable && !dtype_is_text(type->base) &&
        !flat_has_kind(type->base, DTYPE_OPTIONAL))
        return encoder_new(sizeof(struct encoder), &verbatim_ops, array, out);
    return json_lines_open(array, out);
}

int bin_open(struct array *array, struct text_style, struct encoder **out)
{
    struct array *unfolded;
    TRY(array_unfold(array, &unfolded));
    int status = open_unfolded(unfolded, out);
    array_unref(unfolded);
    return status;
}
