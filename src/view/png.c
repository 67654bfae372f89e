/* png.c: the .png view: a picture, drawn whole in memory. */
#include <png.h>
#include <zlib.h>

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
        return array_read_run(array, 0, array->count, levels, nullptr);
    struct array *numbers;
    TRY(flat_unmask(array, &numbers));
    struct canvas canvas = {.type = numbers->type, .levels = levels};
    int status = contrast_find(numbers, &canvas.contrast);
    if (status == 0)
        status = scan_array(numbers, paint_run, &canvas);
    array_unref(numbers);
    return status;
}

static void give_up(png_structp png, const char *cause)
{
    error_set("cannot write the picture: %s", cause);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp, const char *)
{
}

static void write_to_buffer(png_structp png, png_bytep data, size_t size)
{
    buffer_append(png_get_io_ptr(png), data, size);
}

static void flush_nothing(png_structp)
{
}

static int write_rows(png_structp png, png_infop info, const struct array *array,
                      const uint8_t *levels)
{
    static const int colour_of_channels[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_IHDR(png, info, (png_uint_32)array->shape[1], (png_uint_32)array->shape[0], 8,
                 colour_of_channels[array->rank == 3 ? array->shape[2] : 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Measured data has few repeats but runs, so searching for others only takes time. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (uint64_t row = 0; row < array->shape[0]; row++) {
        TRY(work_check());
        png_write_row(png, levels + row * (array->count / array->shape[0]));
    }
    png_write_end(png, nullptr);
    return 0;
}

/* The picture is within libpng's limits, so that can only lack memory. */
static int try_writing(png_structp png, png_infop info, const struct array *array,
                       const uint8_t *levels)
{
    if (setjmp(png_jmpbuf(png)))
        return -ENOMEM;
    return write_rows(png, info, array, levels);
}

static int compress_picture(const struct array *array, const uint8_t *levels, struct buffer *out)
{
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, give_up, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, out, write_to_buffer, flush_nothing);
    int status = info ? try_writing(png, info, array, levels) : fail(ENOMEM, "out of memory");
    png_destroy_write_struct(&png, &info);
    return status < 0 ? status : buffer_status(out);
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
    encoder->array = nullptr;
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

int png_open(struct array *array, struct text_style, struct encoder **out)
{
    static const struct encoder_ops ops = {.prepare = draw};
    struct encoder *encoder;
    TRY(encoder_new(sizeof *encoder, &ops, array, &encoder));
    return encoder_finish(encoder, check_picture(encoder->array), out);
}
