/* row_array.c: splits a selection into batches of rows, and picks its columns from them. */
#include "table/row_array.h"

#include "base/threads.h"

/* Of output. Less is made sooner than another thread wakes. */
#define BATCH_SIZE (128 * KIB)
/* A row is copied whole for each read that ends inside it. */
#define WIDEST_COPIED (32 * KIB)

struct row_read {
    struct row_array *array;
    struct range rows, columns;
    size_t row_size, batch_rows;
    char *out;
};

static int fill_rows(const struct row_read *read, uint64_t skipped, size_t count, char *out)
{
    struct row_array *array = read->array;
    uint64_t first = read->rows.start + skipped * read->rows.step;
    if (read->rows.step == 1)
        return array->ops->fill(array, first, count, out);
    for (size_t i = 0; i < count; i++)
        TRY(array->ops->fill(array, first + i * read->rows.step, 1, out + i * read->row_size));
    return 0;
}

static int read_batch(void *context, size_t batch)
{
    const struct row_read *read = context;
    const struct array *array = &read->array->array;
    uint64_t skipped = batch * read->batch_rows;
    size_t count = MIN(read->batch_rows, read->rows.count - skipped);
    char *out = read->out + skipped * read->columns.count * array->type->size;
    if (read->columns.count == array->shape[1])
        return fill_rows(read, skipped, count, out);

    char *whole = allocate_uninitialised(count, read->row_size);
    if (!whole)
        return -ENOMEM;
    int status = fill_rows(read, skipped, count, whole);
    if (status >= 0) {
        uint64_t shape[] = {count, array->shape[1]};
        struct selection picked = {2, {{0, count, 1}, read->columns}};
        selection_copy(array->type->size, whole, shape, &picked, out, nullptr, nullptr);
    }
    free(whole);
    return status;
}

static int read_rows(struct array *array, const struct selection *selection, void *out,
                     struct arena *)
{
    size_t row_size = array->shape[1] * array->type->size;
    struct row_read read = {(struct row_array *)array,
                            selection->axes[0],
                            selection->axes[1],
                            row_size,
                            divide_up(BATCH_SIZE, row_size),
                            out};
    return threads_for(divide_up(read.rows.count, read.batch_rows), read_batch, &read);
}

static void plan_rows(struct array *array, const struct selection *selection, struct plan *plan)
{
    plan->route = ((struct row_array *)array)->ops->route;
    plan->bytes_decoded += selection->axes[0].count * array->shape[1] * array->type->size;
}

static void destroy_rows(struct array *array)
{
    struct row_array *rows = (struct row_array *)array;
    rows->ops->destroy(rows);
}

int row_array_new(size_t size, const struct row_ops *ops, struct dtype *type, uint64_t rows,
                  uint64_t dimensions, struct array **out)
{
    static const struct array_ops array_ops = {read_rows, plan_rows, destroy_rows};
    uint64_t shape[] = {rows, dimensions};
    TRY(array_new(size, &array_ops, type, 2, shape, out));
    ((struct row_array *)*out)->ops = ops;
    /* Without a tile, rows that are only copied are read on demand, which beats working ahead. */
    if (strcmp(ops->route, "direct") != 0 || dimensions * type->size > WIDEST_COPIED)
        (*out)->tile[1] = dimensions;
    return 0;
}
