/* sparse_lines.c: reads and checks the entries of a sparse matrix as they are stored. */
#include <inttypes.h>

#include "array/cache.h"
#include "array/value.h"
#include "base/vector.h"
#include "convention/sparse_entries.h"

enum {
    BATCH_ENTRIES = 32768,
    SIEVED_AT_ONCE = 64,
    WIDEST_GAP = 4096 /* so many unwanted values cost less to read than another read does */
};

/* Entries that were never written take no room, so a tiny file could claim years of reading. */
#define MOST_LINE_ENTRIES (UINT64_C(1) << 30)
#define MOST_SURPLUS_ENTRIES (UINT64_C(1) << 20) /* beyond one for each element of the line */

/* A bit for each of SIEVED_AT_ONCE indices within `reach` of `start`, or `length` or more. */
VECTORISED static uint64_t sparse_sieve(const uint64_t *indices, uint64_t start, uint64_t reach,
                                        uint64_t length)
{
    uint64_t bits = 0;
    for (uint64_t i = 0; i < SIEVED_AT_ONCE; i++)
        bits |= (uint64_t)((indices[i] - start <= reach) | (indices[i] >= length)) << i;
    return bits;
}

/* Checks `count` stored indices, and returns how many of them are hits. */
static int sparse_find_hits(const struct sparse *sparse, struct range within, const char *stored,
                            size_t count, struct hit *hits)
{
    const struct dtype *type = sparse->indices->type;
    uint64_t length = sparse->shape[!sparse->compressed_axis];
    uint64_t reach = (within.count - 1) * within.step;
    int found = 0;
    uint64_t indices[SIEVED_AT_ONCE] = {};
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
            hits[found] = (struct hit){0, within.step > 1 ? place / within.step : place, first + i};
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
                           values + first * stored->type->size, nullptr));
    }
    return 0;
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

static int sparse_hunt_adjacent(const struct sparse *sparse, const struct hunt *hunt,
                                uint64_t first, size_t count, void *scratch)
{
    uint64_t bounds[MOST_BATCH_LINES + 1];
    TRY(sparse_read_bounds(sparse, hunt->lines.start + first * hunt->lines.step, count, bounds));
    struct hit *hits = scratch;
    char *stored = (char *)(hits + BATCH_ENTRIES); /* the indices, and then the values */
    size_t line = 0;
    for (uint64_t start = bounds[0]; start < bounds[count]; start += BATCH_ENTRIES) {
        size_t taken = MIN(BATCH_ENTRIES, bounds[count] - start);
        TRY(array_read_run(sparse->indices, start, taken, stored, nullptr));
        int found = sparse_find_hits(sparse, hunt->within, stored, taken, hits);
        TRY(found);
        for (int i = 0; i < found; i++) {
            while (bounds[line + 1] <= start + hits[i].entry)
                line++;
            hits[i].line = first + line;
        }
        TRY(sparse_read_values(sparse->values, start, hits, (size_t)found, stored));
        TRY(hunt->take(hunt->context, hits, (size_t)found, stored));
    }
    return 0;
}

int sparse_lines_hunt(const struct sparse *sparse, const struct hunt *hunt, uint64_t first,
                      size_t count)
{
    size_t size = BATCH_ENTRIES * (sizeof(struct hit) +
                                   MAX(sparse->indices->type->size, sparse->values->type->size));
    void *scratch = cache_borrow(size);
    if (!scratch)
        return -ENOMEM;
    int status = 0;
    size_t adjacent = hunt->lines.step == 1 ? count : 1;
    for (size_t i = 0; status == 0 && i < count; i += adjacent)
        status = sparse_hunt_adjacent(sparse, hunt, first + i, adjacent, scratch);
    cache_return(scratch, size);
    return status;
}
