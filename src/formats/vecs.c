/* vecs.c: .fvecs, .ivecs and .bvecs, where each row is its count of values and then the values. */
#include <inttypes.h>

#include "formats/format.h"
#include "table/row_array.h"

#define COUNT_SIZE sizeof(uint32_t)

struct vecs_array {
    struct row_array rows;
    struct file *file;
};

static int fill_rows(struct row_array *rows, uint64_t first, size_t count, void *out)
{
    size_t row_size = rows_size(&rows->array), stride = COUNT_SIZE + row_size;
    char *stored = allocate_uninitialised(count, stride);
    if (!stored)
        return -ENOMEM;
    int status =
        file_read(((struct vecs_array *)rows)->file, first * stride, count * stride, stored);
    for (size_t i = 0; i < count && status >= 0; i++) {
        uint32_t dimensions = load_uint32(stored + i * stride);
        if (dimensions != rows->array.shape[1])
            status =
                fail(EIO, "row %" PRIu64 " claims %" PRIu32 " values, but the first has %" PRIu64,
                     first + i, dimensions, rows->array.shape[1]);
        memcpy((char *)out + i * row_size, stored + i * stride + COUNT_SIZE, row_size);
    }
    free(stored);
    return status;
}

static void destroy_rows(struct row_array *rows)
{
    file_unref(((struct vecs_array *)rows)->file);
}

static int read_vecs(const struct format *format, const struct input *input, struct reading *out)
{
    static const struct row_ops ops = {"direct", fill_rows, destroy_rows};
    uint64_t dimensions = input->size < COUNT_SIZE ? 0 : load_uint32(input->head.data);
    TRY(format_check_dimensions(dimensions));
    uint64_t stride = COUNT_SIZE + dimensions * format->value_size;
    if (input->size % stride)
        return fail(EINVAL,
                    "its first row claims %" PRIu64 " values, but its %" PRIu64
                    " bytes are not whole rows of that many: the file is cut short or damaged",
                    dimensions, input->size);
    TRY(row_array_new(sizeof(struct vecs_array), &ops,
                      dtype_number(format->kind, format->value_size), input->size / stride,
                      dimensions, &out->parts.vectors));
    ((struct vecs_array *)out->parts.vectors)->file = file_ref(input->content);
    return 0;
}

const struct format fvecs_format = {"fvecs", format_has_extension, read_vecs, DTYPE_FLOAT, 4};
const struct format ivecs_format = {"ivecs", format_has_extension, read_vecs, DTYPE_INT, 4};
const struct format bvecs_format = {"bvecs", format_has_extension, read_vecs, DTYPE_UINT, 1};
