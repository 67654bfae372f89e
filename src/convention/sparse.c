/* sparse.c: a matrix in compressed rows or columns, as a dense array.
 *
 * As in SciPy, a line's entries come in any order, and those with one index are added up. */
#include <inttypes.h>

#include "array/cache.h"
#include "array/value.h"
#include "base/threads.h"
#include "base/vector.h"
#include "convention/decoders.h"

enum {
    BATCH_ENTRIES = 32768,
    MOST_BATCH_LINES = 2048,
    SIEVED_AT_ONCE = 64,
    WIDEST_GAP = 4096 /* so many unwanted values cost less to read than another read does */
};

#define BATCH_OUTPUT_BYTES (512 * KIB)
/* Entries that were never written take no room, so a tiny file could claim years of reading. */
#define MOST_LINE_ENTRIES (UINT64_C(1) << 30)
#define MOST_SURPLUS_ENTRIES (UINT64_C(1) << 20) /* beyond one for each element of the line */

struct matrix {
    struct array array;
    struct sparse sparse;
};

/* One read. Its lines are shared out in batches, which write to different elements. */
struct expansion {
    const struct sparse *sparse;
    struct range lines, within;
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

/* An entry of a batch that the read wants. */
struct hit {
    uint64_t place; /* among the selected elements of its line */
    size_t entry;
};

/* A bit for each of SIEVED_AT_ONCE indices that is within `reach` of `start`, or `length` or more.
 */
VECTORISED static uint64_t sparse_sieve(const uint64_t *indices, uint64_t start, uint64_t reach,
                                        uint64_t length)
{
    uint64_t bits = 0;
    for (uint64_t i = 0; i < SIEVED_AT_ONCE; i++)
        bits |= (uint64_t)((indices[i] - start <= reach) | (indices[i] >= length)) << i;
    return bits;
}

/* Checks `count` stored indices, and returns how many of them are hits. */
static int sparse_find_hits(const struct expansion *expansion, const char *stored, size_t count,
                            struct hit *hits)
{
    const struct dtype *type = expansion->sparse->indices->type;
    uint64_t length = expansion->sparse->shape[!expansion->sparse->compressed_axis];
    struct range within = expansion->within;
    uint64_t reach = (within.count - 1) * within.step;
    int found = 0;
    uint64_t indices[SIEVED_AT_ONCE] = {0};
    for (size_t first = 0; first < count; first += SIEVED_AT_ONCE) {
        size_t taken = MIN(count - first, SIEVED_AT_ONCE);
        values_to_integer(type, stored + first * type->size, taken, indices);
        uint64_t bits = sparse_sieve(indices, within.start, reach, length);
        for (bits &= UINT64_MAX >> (SIEVED_AT_ONCE - taken); bits; bits &= bits - 1) {
            size_t i = (size_t)__builtin_ctzll(bits);
            if (indices[i] >= length)
                return fail_broken("the sparse index %" PRId64 " is outside an axis of %" PRIu64,
                                   (int64_t)indices[i], length);
            uint64_t place = indices[i] - within.start;
            hits[found] = (struct hit){within.step > 1 ? place / within.step : place, first + i};
            found += within.step <= 1 || place % within.step == 0;
        }
    }
    return found;
}

/* Reads the values of the hits, and of no long run between them, to their places in `values`. */
static int sparse_read_values(struct array *stored, uint64_t start, const struct hit *hits,
                              size_t count, char *values)
{
    for (size_t i = 0, end; i < count; i = end) {
        for (end = i + 1; end < count && hits[end].entry - hits[end - 1].entry <= WIDEST_GAP;)
            end++;
        size_t first = hits[i].entry;
        TRY(array_read_run(stored, start + first, hits[end - 1].entry + 1 - first,
                           values + first * stored->type->size, NULL));
    }
    return 0;
}

/* `start` is the batch's first entry, and `bounds` are those of the lines from `out` on. */
static void sparse_add_hits(const struct expansion *expansion, const uint64_t *bounds,
                            uint64_t start, const struct hit *hits, size_t count,
                            const char *values, char *out)
{
    /* Copies, since the compiler must assume that writing a sum changes anything else. */
    const struct dtype *type = expansion->sparse->values->type;
    const struct dtype *base = type->kind == DTYPE_COMPLEX ? type->base : type;
    const struct dtype part = {.kind = base->kind, .size = base->size};
    size_t size = type->size, line_stride = expansion->line_stride,
           stride = expansion->within_stride;
    for (size_t i = 0; i < count; i++) {
        for (; bounds[1] <= start + hits[i].entry; bounds++)
            out += line_stride;
        for (size_t at = 0; at < size; at += part.size)
            sparse_add_real(&part, out + hits[i].place * stride + at,
                            values + hits[i].entry * size + at);
    }
}

/* Reads the bounds of `count` lines, which is one more number than that. */
static int sparse_read_bounds(const struct sparse *sparse, uint64_t first, size_t count,
                              uint64_t *bounds)
{
    TRY(retyped_read_integers(sparse->pointers, first, count + 1, bounds));
    if (first == 0 && bounds[0] != 0)
        return fail_broken("indptr does not start at 0");
    uint64_t most =
        MIN(sparse->shape[!sparse->compressed_axis] + MOST_SURPLUS_ENTRIES, MOST_LINE_ENTRIES);
    for (size_t i = 0; i <= count; i++) {
        if (bounds[i] > MIN(sparse->values->count, sparse->indices->count))
            return fail_broken("indptr[%" PRIu64 "] is outside the stored entries", first + i);
        if (i && bounds[i] < bounds[i - 1])
            return fail_broken("indptr runs backwards at %" PRIu64, first + i);
        if (i && bounds[i] - bounds[i - 1] > most)
            return fail_broken("indptr[%" PRIu64 "] ends a line of more than the limit of %" PRIu64
                               " entries",
                               first + i, most);
    }
    return 0;
}

/* Adds the entries of `count` adjacent lines to the output lines from `out` on. */
static int sparse_expand_lines(const struct expansion *expansion, uint64_t first, size_t count,
                               char *out, void *scratch)
{
    const struct sparse *sparse = expansion->sparse;
    uint64_t bounds[MOST_BATCH_LINES + 1];
    TRY(sparse_read_bounds(sparse, first, count, bounds));
    struct hit *hits = scratch;
    char *stored = (char *)(hits + BATCH_ENTRIES); /* the indices, and then the values */
    for (uint64_t start = bounds[0]; start < bounds[count]; start += BATCH_ENTRIES) {
        size_t taken = MIN(BATCH_ENTRIES, bounds[count] - start);
        TRY(array_read_run(sparse->indices, start, taken, stored, NULL));
        int found = sparse_find_hits(expansion, stored, taken, hits);
        TRY(found);
        TRY(sparse_read_values(sparse->values, start, hits, (size_t)found, stored));
        sparse_add_hits(expansion, bounds, start, hits, (size_t)found, stored, out);
    }
    return 0;
}

static int sparse_expand_batch(void *context, size_t batch)
{
    const struct expansion *expansion = context;
    const struct sparse *sparse = expansion->sparse;
    struct range lines = expansion->lines;
    size_t first = batch * expansion->batch_lines;
    size_t end = MIN(first + expansion->batch_lines, lines.count);
    if (sparse->compressed_axis == 0)
        memset(expansion->out + first * expansion->line_stride, 0,
               (end - first) * expansion->line_stride);

    size_t size = BATCH_ENTRIES * (sizeof(struct hit) +
                                   MAX(sparse->indices->type->size, sparse->values->type->size));
    void *scratch = cache_borrow(size);
    if (!scratch)
        return -ENOMEM;
    int status = 0;
    size_t adjacent = lines.step == 1 ? end - first : 1;
    for (size_t i = first; status == 0 && i < end; i += adjacent)
        status = sparse_expand_lines(expansion, lines.start + i * lines.step, adjacent,
                                     expansion->out + i * expansion->line_stride, scratch);
    cache_return(scratch, size);
    return status;
}

static int sparse_read(struct array *array, const struct selection *selection, void *out,
                       struct arena *arena)
{
    (void)arena;
    const struct sparse *sparse = &((struct matrix *)array)->sparse;
    int axis = sparse->compressed_axis;
    size_t strides[] = {selection->axes[1].count * array->type->size, array->type->size};
    struct expansion expansion = {.sparse = sparse,
                                  .lines = selection->axes[axis],
                                  .within = selection->axes[!axis],
                                  .line_stride = strides[axis],
                                  .within_stride = strides[!axis],
                                  .out = out};
    size_t lines = BATCH_OUTPUT_BYTES / (expansion.within.count * array->type->size);
    if (axis == 1) {
        memset(out, 0, selection->axes[0].count * strides[0]);
        lines = MAX(lines, 64); /* keeps threads out of each other's cache lines */
    }
    expansion.batch_lines = MAX(MIN(lines, MOST_BATCH_LINES), 1);
    return threads_for(divide_up(expansion.lines.count, expansion.batch_lines), sparse_expand_batch,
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
    sparse_release(&((struct matrix *)array)->sparse);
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
