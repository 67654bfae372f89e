/* png.c: the .png view: a picture, drawn whole in memory. */
#include <png.h>

#include "array/scan.h"
#include "base/work.h"
#include "view/contrast.h"
#include "view/flat.h"
#include "view/openers.h"

enum {
    MAX_VALUES = 1 << 27,
    MAX_SIDE = 1000000 /* libpng reads no larger picture unless it is told to */
};

struct canvas {
    const struct dtype *type;
    struct contrast contrast;
    uint8_t *levels;
};

static int paint_run(void *context, const void *values, uint64_t first, size_t count)
{
    const struct canvas *canvas = context;
    contrast_apply(canvas->contrast, canvas->type, values, count, canvas->levels + first);
    return 0;
}

static int paint(struct array *array, uint8_t *levels)
{
    if (array->type->kind == DTYPE_UINT && array->type->size == 1)
        return array_read_run(array, 0, array->count, levels, NULL);
    struct array *numbers;
    TRY(flat_unmask(array, &numbers));
    struct canvas canvas = {.type = numbers->type, .levels = levels};
    int status = contrast_find(numbers, &canvas.contrast);
    if (status == 0)
        status = scan_array(numbers, paint_run, &canvas);
    array_unref(numbers);
    return status;
}

/* libpng writes to a stream, so that a cancelled reader can stop it. */
static ssize_t write_to_buffer(void *context, const char *data, size_t size)
{
    struct buffer *out = context;
    buffer_append(out, data, size);
    return out->failed || work_check() < 0 ? 0 : (ssize_t)size;
}

static int compress_picture(const struct array *array, const uint8_t *levels, struct buffer *out)
{
    static const png_uint_32 formats[] = {
        [1] = PNG_FORMAT_GRAY, [3] = PNG_FORMAT_RGB, [4] = PNG_FORMAT_RGBA};
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .height = (png_uint_32)array->shape[0],
                       .width = (png_uint_32)array->shape[1],
                       .format = formats[array->rank == 3 ? array->shape[2] : 1],
                       .flags = PNG_IMAGE_FLAG_FAST};
    FILE *stream = fopencookie(out, "w", (cookie_io_functions_t){.write = write_to_buffer});
    if (!stream)
        return fail_errno("cannot write the picture");
    bool written = png_image_write_to_stdio(&image, stream, 0, levels, 0, NULL);
    bool closed = fclose(stream) == 0;
    TRY(work_check());
    /* The picture is within libpng's limits, so it can only lack memory. */
    return written && closed ? 0 : fail(ENOMEM, "cannot write the picture: %s", image.message);
}

static int draw(struct encoder *encoder)
{
    uint8_t *levels = allocate_uninitialised(encoder->array->count, 1);
    if (!levels)
        return -ENOMEM;
    int status = paint(encoder->array, levels);
    if (status == 0)
        status = compress_picture(encoder->array, levels, &encoder->header);
    free(levels);
    if (status < 0) {
        buffer_free(&encoder->header);
        return status;
    }
    array_unref(encoder->array);
    encoder->array = NULL;
    return 0;
}

static int check_picture(const struct array *array)
{
    const struct dtype *type = dtype_unmasked(array->type);
    if (!dtype_is_real(type) && type->kind != DTYPE_BOOL && type->kind != DTYPE_ENUM)
        return fail(ENOENT, "a picture needs real numbers");
    bool is_colour = array->rank == 3 && (array->shape[2] == 3 || array->shape[2] == 4);
    if ((array->rank != 2 && !is_colour) || array->count == 0)
        return fail(ENOENT, "a picture needs the shape (H, W), (H, W, 3) or (H, W, 4), and some "
                            "pixels; pick a frame with a slice such as @0");
    if (array->count > MAX_VALUES || array->shape[0] > MAX_SIDE || array->shape[1] > MAX_SIDE)
        return fail(EFBIG,
                    "a picture holds at most %d values, and %d pixels to a side; thin it with a "
                    "slice such as @::4,::4",
                    MAX_VALUES, MAX_SIDE);
    return 0;
}

int png_open(struct array *array, struct text_style style, struct encoder **out)
{
    (void)style;
    static const struct encoder_ops ops = {.prepare = draw};
    struct encoder *encoder;
    TRY(encoder_new(sizeof *encoder, &ops, array, &encoder));
    return encoder_finish(encoder, check_picture(encoder->array), out);
}
