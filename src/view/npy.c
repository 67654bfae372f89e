/* npy.c: the .npy view: NumPy's header, then flat elements. */
#include "view/flat.h"
#include "view/numpy_type.h"
#include "view/openers.h"

enum {
    ALIGNMENT = 64, /* of the elements, so that they can be mapped */
    SIGNATURE_SIZE = 8
};

/* Version 1 has two bytes for the length of the dictionary, and version 2 has four. */
static void append_framed(struct buffer *out, struct span dictionary)
{
    bool is_long = dictionary.size + ALIGNMENT > UINT16_MAX;
    size_t length_size = is_long ? 4 : 2, start = SIGNATURE_SIZE + length_size;
    uint32_t length = (uint32_t)(roundup(start + dictionary.size + 1, ALIGNMENT) - start);
    buffer_append(out, is_long ? "\x93NUMPY\2\0" : "\x93NUMPY\1\0", SIGNATURE_SIZE);
    buffer_append(out, &length, length_size);
    buffer_append(out, dictionary.data, dictionary.size);
    buffer_repeat(out, ' ', length - dictionary.size - 1);
    buffer_append_byte(out, '\n');
}

static int write_header(struct buffer *out, const struct array *flat)
{
    struct buffer dictionary = {};
    buffer_append_text(&dictionary, "{'descr': ");
    numpy_append_descr(&dictionary, flat->type, NUMPY_PYTHON);
    buffer_append_text(&dictionary, ", 'fortran_order': False, 'shape': ");
    numpy_append_shape(&dictionary, flat->rank, flat->shape, NUMPY_PYTHON);
    buffer_append_text(&dictionary, ", }");
    int status = buffer_status(&dictionary);
    buffer_free(out); /* what a failed attempt left */
    if (dictionary.data)
        append_framed(out, buffer_span(&dictionary));
    buffer_free(&dictionary);
    return status < 0 ? status : buffer_status(out);
}

static int flatten(struct encoder *encoder)
{
    struct array *flat;
    TRY(flat_for_numpy(encoder->array, &flat));
    int status = write_header(&encoder->header, flat);
    if (status < 0) {
        array_unref(flat);
        return status;
    }
    array_unref(encoder->array);
    encoder->array = flat;
    encoder->width = flat->type->size;
    return 0;
}

static const struct encoder_ops string_ops = {.prepare = flatten};

int npy_open(struct array *array, struct text_style, struct encoder **out)
{
    bool must_read = array->type->is_variable;
    struct encoder *encoder;
    TRY(encoder_new(sizeof *encoder, must_read ? &string_ops : nullptr, array, &encoder));
    int status = must_read ? flat_check_for_numpy(array->type) : flatten(encoder);
    return encoder_finish(encoder, status, out);
}
