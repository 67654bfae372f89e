/* sparse.c: a matrix in compressed rows or columns, as a dense array.
 *
 * As in SciPy, a line's entries come in any order, and those with one index are added up. */
#include <inttypes.h>

#include "array/cache.h"
#include "base/log.h"
#include "base/threads.h"
#include "base/work.h"
#include "convention/sparse_entries.h"

enum {
    PASSES_BEFORE_SPILL = 2, /* by bands, which shows that a reader is going through the rows */
    SPILL_COST = 12          /* in passes */
};

#define BATCH_OUTPUT_BYTES (512 * KIB)

struct matrix {
    struct array array;
    struct sparse sparse;
    atomic_uint_fast64_t columns_passed; /* by reads that a spill would have served far better */
    struct once spilled;
    struct spill *spill; /* nullptr if it could not be made */
};

/* One read. Its lines are shared out in batches, which write to different elements. */
struct expansion {
    const struct sparse *sparse;
    struct hunt hunt;
    size_t line_stride, within_stride; /* in `out` */
    size_t batch_lines;
    char *out;
};

#define ADD_AS(number_type, sum, term)                                                             \
    do {                                                                                           \
        number_type a;                                                                             \
        number_type b;                                                                             \
        memcpy(&a, sum, sizeof a);                                                                 \
        memcpy(&b, term, sizeof b);                                                                \
        a += b;                                                                                    \
        memcpy(sum, &a, sizeof a);                                                                 \
    } while (0)

static inline void sparse_add_real(const struct dtype *type, char *sum, const char *term)
{
    if (type->kind == DTYPE_FLOAT && type->size == sizeof(float)) {
        ADD_AS(float, sum, term);
    } else if (type->kind == DTYPE_FLOAT) {
        ADD_AS(double, sum, term);
    } else if (type->kind == DTYPE_BOOL) {
        *sum = (char)(*sum || *term);
    } else if (type->size == sizeof(uint32_t)) {
        ADD_AS(uint32_t, sum, term);
    } else if (type->size == sizeof(uint64_t)) {
        ADD_AS(uint64_t, sum, term);
    } else if (type->size == sizeof(uint16_t)) {
        ADD_AS(uint16_t, sum, term);
    } else {
        ADD_AS(uint8_t, sum, term);
    }
}

static bool sparse_can_add(const struct dtype *type)
{
    if (type->kind == DTYPE_COMPLEX)
        type = type->base;
    return dtype_is_integer(type) || type->kind == DTYPE_BOOL ||
           (type->kind == DTYPE_FLOAT && (type->size == 4 || type->size == 8));
}

static int sparse_add_hits(void *context, const struct hit *hits, size_t count, const char *values)
{
    /* Copies, since the compiler must assume that writing a sum changes anything else. */
    const struct expansion expansion = *(const struct expansion *)context;
    const struct dtype *type = expansion.sparse->values->type;
    const struct dtype *base = type->kind == DTYPE_COMPLEX ? type->base : type;
    const struct dtype part = {.kind = base->kind, .size = base->size};
    size_t size = type->size;
    for (size_t i = 0; i < count; i++) {
        char *sum = expansion.out + hits[i].line * expansion.line_stride +
                    hits[i].place * expansion.within_stride;
        const char *term = values + hits[i].entry * size;
        for (size_t at = 0; at < size; at += part.size)
            sparse_add_real(&part, sum + at, term + at);
    }
    return 0;
}

static int sparse_expand_batch(void *context, size_t batch)
{
    const struct expansion *expansion = context;
    size_t first = batch * expansion->batch_lines;
    size_t count = MIN(expansion->batch_lines, expansion->hunt.lines.count - first);
    if (expansion->sparse->compressed_axis == 0)
        memset(expansion->out + first * expansion->line_stride, 0, count * expansion->line_stride);
    return sparse_lines_hunt(expansion->sparse, &expansion->hunt, first, count);
}

/* Without a spill every read still works, and meets any damage in its own columns. */
static int sparse_try_spill(void *context)
{
    struct matrix *matrix = context;
    int status = spill_new(&matrix->sparse, &matrix->spill);
    if (error_is_transient(status)) {
        matrix->columns_passed = 0;
        return status;
    }
    if (status < 0)
        log_line("reading a sparse matrix slowly, without a copy by rows: %s", error_text());
    return 0;
}

/* Each band of rows of compressed columns costs a pass over their entries, and the cache bounds a
 * band, so reading them all would take quadratic time. Sets `*out` where a spill serves better. */
static int sparse_choose_spill(struct matrix *matrix, struct range rows, struct range columns,
                               const struct spill **out)
{
    const struct sparse *sparse = &matrix->sparse;
    uint64_t height = sparse->shape[0], width = sparse->shape[1];
    size_t size = sparse->values->type->size;
    /* The elements whose entries each way would read. */
    uint64_t by_columns = columns.count * height;
    uint64_t by_rows = MAX((rows.count - 1) * rows.step + 1, height / SPILL_FEWEST_GROUPS) * width;
    bool is_large =
        sparse->values->count > cache_limit() / 4 / (size + sparse->indices->type->size);
    bool is_band = rows.count * columns.count * size >= cache_limit() / 32;
    if (is_large && is_band && by_rows < by_columns / SPILL_COST &&
        atomic_fetch_add(&matrix->columns_passed, columns.count) / PASSES_BEFORE_SPILL >= width &&
        once_run(&matrix->spilled, sparse_try_spill, matrix) == -EINTR)
        return -EINTR;
    if (by_rows < by_columns && once_is_done(&matrix->spilled))
        *out = matrix->spill;
    return 0;
}

static int sparse_read(struct array *array, const struct selection *selection, void *out,
                       struct arena *)
{
    struct matrix *matrix = (struct matrix *)array;
    int axis = matrix->sparse.compressed_axis;
    struct range lines = selection->axes[axis], within = selection->axes[!axis];
    size_t strides[] = {selection->axes[1].count * array->type->size, array->type->size};
    struct expansion expansion = {.sparse = &matrix->sparse,
                                  .hunt = {lines, within, sparse_add_hits, &expansion},
                                  .line_stride = strides[axis],
                                  .within_stride = strides[!axis],
                                  .out = out};
    size_t batch_lines = BATCH_OUTPUT_BYTES / (within.count * array->type->size);
    if (axis == 1) {
        const struct spill *spill = nullptr;
        TRY(sparse_choose_spill(matrix, within, lines, &spill));
        memset(out, 0, within.count * strides[0]);
        if (spill)
            return spill_hunt(spill, &expansion.hunt);
        batch_lines = MAX(batch_lines, 64); /* keeps threads out of each other's cache lines */
    }
    expansion.batch_lines = MAX(MIN(batch_lines, MOST_BATCH_LINES), 1);
    return threads_for(divide_up(lines.count, expansion.batch_lines), sparse_expand_batch,
                       &expansion);
}

/* Takes the entries to be spread evenly, since a plan reads nothing. */
static void sparse_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    const struct sparse *sparse = &((struct matrix *)array)->sparse;
    struct range lines = selection->axes[sparse->compressed_axis];
    if (!lines.count)
        return;
    struct selection part = {1, {{lines.start, (lines.count - 1) * lines.step + 2, 1}}};
    array_plan(sparse->pointers, &part, plan);
    unsigned __int128 entries = MIN(sparse->values->count, sparse->indices->count);
    uint64_t all_lines = sparse->shape[sparse->compressed_axis];
    part.axes[0] = (struct range){(uint64_t)(entries * lines.start / all_lines),
                                  (uint64_t)(entries * lines.count / all_lines), 1};
    if (part.axes[0].count) {
        array_plan(sparse->indices, &part, plan);
        array_plan(sparse->values, &part, plan);
    }
}

void sparse_release(const struct sparse *sparse)
{
    array_unref(sparse->values);
    array_unref(sparse->indices);
    array_unref(sparse->pointers);
}

static void sparse_destroy(struct array *array)
{
    struct matrix *matrix = (struct matrix *)array;
    spill_free(matrix->spill);
    sparse_release(&matrix->sparse);
}

static int sparse_check(const struct sparse *sparse)
{
    if (sparse->values->rank != 1 || sparse->indices->rank != 1 || sparse->pointers->rank != 1)
        return fail_broken("the parts of a sparse matrix are not one-dimensional");
    if (!dtype_is_integer(sparse->indices->type) || !dtype_is_integer(sparse->pointers->type))
        return fail_broken("the indices of a sparse matrix are not integers");
    if (!sparse_can_add(sparse->values->type))
        return fail_broken("a sparse matrix cannot have values of this type");
    if (sparse->values->count != sparse->indices->count)
        return fail_broken("a sparse matrix has %" PRIu64 " values but %" PRIu64 " indices",
                           sparse->values->count, sparse->indices->count);
    uint64_t lines = sparse->shape[sparse->compressed_axis];
    if (!sparse->pointers->count || sparse->pointers->count - 1 != lines)
        return fail_broken("indptr has %" PRIu64 " numbers for an axis of %" PRIu64,
                           sparse->pointers->count, lines);
    return 0;
}

int sparse_array(const struct sparse *sparse, struct array **out)
{
    static const struct array_ops ops = {sparse_read, sparse_plan, sparse_destroy};
    TRY(sparse_check(sparse));
    TRY(array_new(sizeof(struct matrix), &ops, sparse->values->type, 2, sparse->shape, out));
    ((struct matrix *)*out)->sparse = *sparse;
    array_ref(sparse->values);
    array_ref(sparse->indices);
    array_ref(sparse->pointers);
    /* Any row of compressed columns costs a pass over every entry. A band with a few elements for
     * each entry and each column pays for that pass. */
    if (sparse->compressed_axis == 1 && (*out)->count) {
        uint64_t entries_per_column = MIN(sparse->values->count / sparse->shape[1], UINT32_MAX);
        (*out)->tile[0] = MIN(4 * (entries_per_column + 8), sparse->shape[0]);
    }
    return 0;
}
