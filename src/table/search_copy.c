/* search_copy.c: builds the compact copy of a table, on all cores. */
#include "table/search_copy.h"

#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "array/scan.h"
#include "array/value.h"
#include "base/progress.h"
#include "base/stats.h"
#include "base/threads.h"

static_assert(TABLE_MOST_DIMENSIONS <= SKETCH_MOST_DIMENSIONS, "the error bound must hold");

enum {
    AXIS_SAMPLES = 8, /* runs of rows, spread over the table */
    AXIS_SAMPLE_ROWS = 32,
    KEY_BATCH = 1024
};

struct build {
    struct compact_copy *copy;
    struct table *table;
    double *axis; /* while it is being summed */
    uint64_t piece_rows;
    void (*take_row)(struct build *build, uint64_t row, double *values, enum vector_kind kind);
    struct progress progress;
};

static int reserve(struct compact_copy *copy, const struct table *table)
{
    copy->rows = table->rows;
    copy->dimensions = table->dimensions;
    copy->quads = divide_up(copy->dimensions, QUAD);
    copy->block_count = divide_up(copy->rows, BLOCK_ROWS);
    copy->block_size = sizeof(struct block) + copy->quads * BLOCK_ROWS * QUAD;

    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    if (copy->block_count > memory / 4 * 3 / (copy->block_size + BLOCK_ROWS))
        return fail(EFBIG,
                    "cannot search %" PRIu64 " x %zu values: at a byte each, they would take over "
                    "three quarters of this machine's memory",
                    copy->rows, copy->dimensions);
    size_t size = copy->block_count * (copy->block_size + BLOCK_ROWS);
    char *blocks = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (blocks == MAP_FAILED)
        return fail_errno("cannot allocate %zu bytes for searching", size);
    madvise(blocks, size, MADV_HUGEPAGE);
    stats_add(COUNT_SEARCH_BYTES, (int64_t)size);
    copy->blocks = blocks;
    copy->size = size;
    copy->kinds = (uint8_t *)blocks + copy->block_count * copy->block_size;
    return 0;
}

static void hide_row(const struct compact_copy *copy, uint64_t row, enum row_kind kind)
{
    compact_copy_block(copy, row / BLOCK_ROWS)->along[row % BLOCK_ROWS] = NAN;
    copy->kinds[row] = (uint8_t)kind;
}

static int visit_rows(void *context, const void *elements, uint64_t first, size_t count)
{
    struct build *build = context;
    const struct dtype *type = build->table->parts.vectors->type;
    size_t dimensions = build->copy->dimensions, padded = build->copy->quads * QUAD;
    double *values = allocate_uninitialised(padded, sizeof(double));
    if (!values)
        return -ENOMEM;
    for (size_t done = 0; done < count; done += dimensions) {
        memset(values + padded - QUAD, 0, QUAD * sizeof(double));
        values_to_double(type, (const char *)elements + done * type->size, dimensions, values);
        enum vector_kind kind = vector_normalise(values, dimensions);
        build->take_row(build, (first + done) / dimensions, values, kind);
    }
    free(values);
    return 0;
}

static int read_rows(struct build *build, uint64_t first, uint64_t most)
{
    size_t dimensions = build->copy->dimensions;
    return scan_run(build->table->parts.vectors, first * dimensions,
                    MIN(most, build->copy->rows - first) * dimensions, visit_rows, build);
}

static void add_to_axis(struct build *build, uint64_t, double *values, enum vector_kind kind)
{
    for (size_t i = 0; kind == VECTOR_UNIT && i < build->copy->dimensions; i++)
        build->axis[i] += values[i];
}

/* Any axis gives right answers. The mean direction gives tight bounds, and a sample finds it. */
static int find_axis(struct build *build)
{
    struct compact_copy *copy = build->copy;
    build->axis = allocate(copy->quads * QUAD, sizeof(double));
    build->take_row = add_to_axis;
    int status = build->axis ? 0 : -ENOMEM;
    uint64_t spacing = MAX(divide_up(copy->rows, AXIS_SAMPLES), (uint64_t)AXIS_SAMPLE_ROWS);
    for (uint64_t first = 0; status >= 0 && first < copy->rows; first += spacing)
        status = read_rows(build, first, AXIS_SAMPLE_ROWS);
    if (status < 0) {
        free(build->axis);
        return status;
    }
    vector_normalise(build->axis, copy->dimensions);
    copy->axis = build->axis;
    return 0;
}

static void sketch_row(struct build *build, uint64_t row, double *values, enum vector_kind kind)
{
    const struct compact_copy *copy = build->copy;
    if (kind == VECTOR_NOT_FINITE) {
        hide_row(copy, row, ROW_NOT_FINITE);
        return;
    }
    block_set_row(compact_copy_block(copy, row / BLOCK_ROWS), row % BLOCK_ROWS, values, copy->axis,
                  copy->quads);
    copy->kinds[row] = kind == VECTOR_ZERO ? ROW_ZERO : ROW_UNIT;
}

static int sketch_piece(void *context, size_t index)
{
    struct build *build = context;
    uint64_t first = index * build->piece_rows;
    size_t count = MIN(build->piece_rows, build->copy->rows - first);
    if (memchr(build->copy->kinds + first, ROW_UNREAD, count))
        TRY(read_rows(build, first, count));
    progress_add(&build->progress, count);
    return 0;
}

static int sketch_rows(struct build *build)
{
    const struct compact_copy *copy = build->copy;
    struct pace pace;
    TRY(scan_pace(build->table->parts.vectors, 0, &pace));
    build->piece_rows = divide_up(pace.piece, copy->dimensions);
    build->take_row = sketch_row;
    progress_start(&build->progress, "preparing to search", basename(build->table->file->path),
                   copy->rows);
    int status = threads_pipeline(divide_up(copy->rows, build->piece_rows), pace.depth,
                                  sketch_piece, nullptr, build);
    progress_finish(&build->progress);
    return status;
}

static int hide_shadowed_rows(void *context, size_t batch)
{
    struct build *build = context;
    uint64_t first = batch * KEY_BATCH, first_rows[KEY_BATCH];
    size_t count = MIN((uint64_t)KEY_BATCH, build->copy->rows - first);
    struct span keys[KEY_BATCH];
    struct arena arena = {};
    int status = array_read_run(build->table->key_array, first, count, keys, &arena);
    if (status >= 0)
        status = keys_find(build->table->parts.keys, keys, count, first_rows);
    for (size_t i = 0; status >= 0 && i < count; i++)
        if (first_rows[i] < first + i)
            hide_row(build->copy, first + i, ROW_SHADOWED);
    arena_free(&arena);
    return status;
}

int compact_copy_build(struct compact_copy *copy, struct table *table)
{
    struct build build = {.copy = copy, .table = table};
    if (!copy->blocks)
        TRY(reserve(copy, table));
    if (!copy->axis)
        TRY(find_axis(&build));
    TRY(sketch_rows(&build));
    for (uint64_t row = copy->rows; row % BLOCK_ROWS != 0; row++)
        hide_row(copy, row, ROW_UNREAD);
    if (keys_parts(table->parts.keys).duplicates == 0)
        return 0;
    return threads_for(divide_up(copy->rows, KEY_BATCH), hide_shadowed_rows, &build);
}

void compact_copy_free(struct compact_copy *copy)
{
    if (copy->blocks)
        munmap(copy->blocks, copy->size);
    stats_add(COUNT_SEARCH_BYTES, -(int64_t)copy->size);
    free(copy->axis);
}
