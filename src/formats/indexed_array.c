/* indexed_array.c: fetches runs of rows with one read each, and decodes them. */
#include "formats/indexed_array.h"

#include "base/stats.h"
#include "formats/window.h"
#include "table/row_array.h"

struct indexed_array {
    struct row_array rows;
    struct file *file;
    struct row_index *index;
    const struct indexed_format *format;
};

static int decode_row(const struct indexed_array *array, struct span stored, uint32_t line,
                      char *out)
{
    if (array->format->decode)
        return array->format->decode(row_index_layout(array->index), stored, line, out);
    if (stored.size != rows_size(&array->rows.array))
        return fail(EIO, "a row is not whole");
    memcpy(out, stored.data, stored.size);
    return 0;
}

static int fill_rows(struct row_array *rows, uint64_t first, size_t count, void *out)
{
    struct indexed_array *array = (struct indexed_array *)rows;
    size_t row_size = rows_size(&rows->array);
    const struct row_place *places;
    TRY(row_index_places(array->index, first, count, &places));
    struct window window = {.file = array->file,
                            .horizon = places[count - 1].offset + places[count - 1].size};
    int status = 0;
    for (size_t i = 0; i < count && status >= 0; i++) {
        struct span stored;
        status = window_at(&window, places[i].offset, places[i].size, &stored);
        if (status >= 0)
            status = decode_row(array, stored, places[i].line, (char *)out + i * row_size);
    }
    window_free(&window);
    stats_add(COUNT_BYTES_DECODED, (int64_t)(count * row_size));
    return status;
}

static void destroy_rows(struct row_array *rows)
{
    struct indexed_array *array = (struct indexed_array *)rows;
    row_index_unref(array->index);
    file_unref(array->file);
}

int indexed_array_open(struct file *file, const struct indexed_format *format, const void *layout,
                       uint64_t dimensions, struct table_parts *parts)
{
    static const struct row_ops parsed = {"parsed", fill_rows, destroy_rows};
    static const struct row_ops copied = {"direct", fill_rows, destroy_rows};
    struct row_index *index;
    TRY(row_index_open(file, &format->scanner, layout, &parts->keys, &index));
    int status = row_array_new(sizeof(struct indexed_array), format->decode ? &parsed : &copied,
                               dtype_number(DTYPE_FLOAT, 4), row_index_count(index), dimensions,
                               &parts->vectors);
    if (status >= 0) {
        struct indexed_array *array = (struct indexed_array *)parts->vectors;
        array->file = file_ref(file);
        array->index = row_index_ref(index);
        array->format = format;
    }
    row_index_unref(index);
    return status;
}
