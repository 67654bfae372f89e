/* rows.c: reads scattered rows of a matrix. */
#include "table/rows.h"

#include "base/stats.h"
#include "base/work.h"

enum {
    FEWEST_MAPPED_ROWS = 4, /* fewer are not worth their page faults */
    ROWS_AHEAD = 4,
    MOST_PREFETCHED = 2048 /* of a row; the processor takes over from there */
};

const char *rows_map(const struct array *matrix, struct placement placement)
{
    if (!placement.file)
        return nullptr;
    uint64_t size = placement.file->stat.st_size;
    if (placement.offset > size || matrix->count * matrix->type->size > size - placement.offset)
        return nullptr;
    const char *data;
    return file_map(placement.file, &data) == 0 ? data + placement.offset : nullptr;
}

void rows_prefetch(const char *row, size_t size)
{
    for (size_t at = 0; at < MIN(size, MOST_PREFETCHED); at += CACHE_LINE)
        __builtin_prefetch(row + at);
}

static void gather_mapped(const struct array *matrix, const char *data, const uint64_t *rows,
                          size_t count, char *out)
{
    size_t size = rows_size(matrix);
    for (size_t i = 0; i < count; i++) {
        if (i + ROWS_AHEAD < count)
            rows_prefetch(data + rows[i + ROWS_AHEAD] * size, size);
        memcpy(out + i * size, data + rows[i] * size, size);
    }
    stats_add(COUNT_BYTES_READ_FROM_SOURCE, (int64_t)(count * size));
}

int rows_gather(struct array *matrix, struct placement placement, const uint64_t *rows,
                size_t count, void *out)
{
    const char *data = count >= FEWEST_MAPPED_ROWS ? rows_map(matrix, placement) : nullptr;
    if (data) {
        gather_mapped(matrix, data, rows, count, out);
        return file_verify(placement.file, 0);
    }

    struct selection run = {.rank = 2, .axes[1] = rows_all_columns(matrix)};
    size_t size = rows_size(matrix);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && rows[end] == rows[end - 1] + 1)
            end++;
        run.axes[0] = (struct range){rows[first], end - first, 1};
        TRY(work_check());
        TRY(array_read(matrix, &run, (char *)out + first * size, nullptr));
    }
    return 0;
}
