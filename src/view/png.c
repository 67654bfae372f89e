/* png.c: the .png view: a picture, drawn whole in memory.
 *
 * It is three chunks around one zlib stream, which libdeflate makes several times as fast as
 * libpng does. */
#include <endian.h>
#include <libdeflate.h>

#include "array/scan.h"
#include "base/vector.h"
#include "base/work.h"
#include "view/contrast.h"
#include "view/flat.h"
#include "view/openers.h"

enum {
    MAX_VALUES = 1 << 27,
    FILTER_UP = 2,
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

/* Each row is a byte that names its filter, and its differences from the row above. */
VECTORISED static void filter_rows(const uint8_t *levels, size_t height, size_t row_size,
                                   uint8_t *restrict out)
{
    *out++ = FILTER_UP;
    out = mempcpy(out, levels, row_size);
    for (size_t row = 1; row < height; row++, levels += row_size, out += row_size) {
        *out++ = FILTER_UP;
        for (size_t i = 0; i < row_size; i++)
            out[i] = (uint8_t)(levels[row_size + i] - levels[i]);
    }
}

static void append_word(struct buffer *out, uint64_t value)
{
    buffer_append(out, &(uint32_t){htobe32((uint32_t)value)}, sizeof(uint32_t));
}

static void append_chunk(struct buffer *out, const char *type, const void *data, size_t size)
{
    append_word(out, size);
    buffer_append_text(out, type);
    buffer_append(out, data, size);
    append_word(out, libdeflate_crc32(libdeflate_crc32(0, type, strlen(type)), data, size));
}

static void append_picture(struct buffer *out, const struct array *array, const void *stream,
                           size_t size)
{
    static const uint8_t colour_of_channels[] = {[1] = 0, [3] = 2, [4] = 6};
    const struct __attribute__((packed)) {
        uint32_t width, height;
        uint8_t depth, colour, methods[3];
    } header = {htobe32((uint32_t)array->shape[1]),
                htobe32((uint32_t)array->shape[0]),
                8,
                colour_of_channels[array->rank == 3 ? array->shape[2] : 1],
                {0}};
    buffer_append_text(out, "\x89PNG\r\n\x1a\n");
    append_chunk(out, "IHDR", &header, sizeof header);
    append_chunk(out, "IDAT", stream, size);
    append_chunk(out, "IEND", "", 0);
}

/* `levels` has `room` bytes, and takes the compressed stream once the rows have been filtered. */
static int compress_picture(const struct array *array, uint8_t *levels, size_t room,
                            struct buffer *out)
{
    size_t height = array->shape[0], size = array->count + height;
    TRY(work_check());
    uint8_t *rows = allocate_uninitialised(size, 1);
    struct libdeflate_compressor *compressor = rows ? libdeflate_alloc_compressor(1) : NULL;
    size_t stream_size = 0;
    if (compressor) {
        filter_rows(levels, height, array->count / height, rows);
        stream_size = libdeflate_zlib_compress(compressor, rows, size, levels, room);
    }
    libdeflate_free_compressor(compressor);
    free(rows);
    if (!stream_size)
        return fail(ENOMEM, "out of memory");
    append_picture(out, array, levels, stream_size);
    return buffer_status(out);
}

static int draw(struct encoder *encoder)
{
    size_t room =
        libdeflate_zlib_compress_bound(NULL, encoder->array->count + encoder->array->shape[0]);
    uint8_t *levels = allocate_uninitialised(room, 1);
    if (!levels)
        return -ENOMEM;
    int status = paint(encoder->array, levels);
    if (status == 0)
        status = compress_picture(encoder->array, levels, room, &encoder->header);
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
