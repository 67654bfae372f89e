/* search_ranking.c: one query's best rows so far, shared by the threads that scan for it. */
#include "table/search_ranking.h"

#include <math.h>

#include "array/value.h"
#include "base/threads.h"

enum {
    SPARE_CANDIDATES = 8192, /* beyond twice the count; past that, they are scored at once */
    SCORING_BATCH = 16
};

static bool is_better(struct neighbour a, struct neighbour b)
{
    return a.similarity > b.similarity || (a.similarity == b.similarity && a.row < b.row);
}

static int compare_best_first(const void *a, const void *b)
{
    const struct neighbour *first = a, *second = b;
    return is_better(*second, *first) - is_better(*first, *second);
}

static void best_offer(struct best *best, struct neighbour offered)
{
    struct neighbour *heap = best->heap;
    size_t place = 0;
    if (best->count < best->capacity) {
        for (place = best->count++; place > 0 && is_better(heap[(place - 1) / 2], offered);
             place = (place - 1) / 2)
            heap[place] = heap[(place - 1) / 2];
    } else if (is_better(offered, heap[0])) {
        for (size_t child = 1; child < best->count; place = child, child = 2 * child + 1) {
            child += child + 1 < best->count && is_better(heap[child], heap[child + 1]);
            if (!is_better(offered, heap[child]))
                break;
            heap[place] = heap[child];
        }
    } else {
        return;
    }
    heap[place] = offered;
}

static float floor_of(const struct ranking *ranking)
{
    return atomic_load_explicit(&ranking->probe.floor, memory_order_relaxed);
}

/* Rounding to float32 keeps order, so it cannot lift the floor over a bound that it was under. */
static void raise_floor(struct ranking *ranking, const struct best *best)
{
    if (best->count == best->capacity && best->heap[0].similarity > floor_of(ranking))
        atomic_store_explicit(&ranking->probe.floor, (float)best->heap[0].similarity,
                              memory_order_relaxed);
}

/* `values` has room for a row as float64, and after that for one as stored. */
static int score_row(const struct ranking *ranking, double *values, struct neighbour *candidate)
{
    size_t dimensions = ranking->copy->dimensions;
    candidate->similarity = 0;
    if (ranking->copy->kinds[candidate->row] == ROW_ZERO)
        return 0;
    void *stored = values + dimensions;
    TRY(array_read_run(ranking->vectors, candidate->row * dimensions, dimensions, stored, nullptr));
    values_to_double(ranking->vectors->type, stored, dimensions, values);
    vector_normalise(values, dimensions);
    double cosine = vector_dot(values, ranking->query->vector, dimensions);
    candidate->similarity = MAX(-1.0, MIN(cosine, 1.0));
    return 0;
}

struct scoring {
    struct ranking *ranking;
    struct neighbour *candidates;
    size_t count;
};

static int score_batch(void *context, size_t batch)
{
    const struct scoring *scoring = context;
    struct ranking *ranking = scoring->ranking;
    struct neighbour *candidates = scoring->candidates + batch * SCORING_BATCH;
    size_t count = MIN((size_t)SCORING_BATCH, scoring->count - batch * SCORING_BATCH), done = 0;
    if (candidates[0].similarity < floor_of(ranking))
        return 0;
    double *values = allocate_uninitialised(ranking->copy->dimensions,
                                            sizeof(double) + ranking->vectors->type->size);
    int status = values ? 0 : -ENOMEM;
    for (; status >= 0 && done < count && candidates[done].similarity >= floor_of(ranking); done++)
        status = score_row(ranking, values, &candidates[done]);
    free(values);
    TRY(status);

    pthread_mutex_lock(&ranking->lock);
    for (size_t i = 0; i < done; i++)
        best_offer(&ranking->scored, candidates[i]);
    raise_floor(ranking, &ranking->scored);
    pthread_mutex_unlock(&ranking->lock);
    return 0;
}

/* Returns how many are left. */
static size_t drop_below_floor(const struct ranking *ranking, struct buffer *buffer)
{
    struct neighbour *candidates = (struct neighbour *)buffer->data;
    float floor = floor_of(ranking);
    size_t kept = 0;
    for (size_t i = 0; i < buffer->size / sizeof *candidates; i++) {
        candidates[kept] = candidates[i];
        kept += candidates[i].similarity >= floor;
    }
    buffer->size = kept * sizeof *candidates;
    return kept;
}

/* Scores the highest bounds first: they raise the floor, which spares reading the rest. */
static int score_and_free(struct ranking *ranking, struct buffer *buffer)
{
    struct scoring scoring = {ranking, (struct neighbour *)buffer->data,
                              drop_below_floor(ranking, buffer)};
    int status = buffer_status(buffer);
    if (status >= 0 && scoring.count > 0) {
        qsort(scoring.candidates, scoring.count, sizeof(struct neighbour), compare_best_first);
        status = threads_for(divide_up(scoring.count, SCORING_BATCH), score_batch, &scoring);
    }
    buffer_free(buffer);
    return status;
}

int ranking_start(struct ranking *ranking, struct search_query *query,
                  const struct compact_copy *copy, struct array *vectors)
{
    ranking->query = query;
    ranking->copy = copy;
    ranking->vectors = vectors;
    ranking->scored = (struct best){query->found, 0, query->count};
    ranking->kind = vector_normalise(query->vector, copy->dimensions);
    if (ranking->kind != VECTOR_UNIT)
        return 0;
    ranking->probe.floor = -INFINITY;
    ranking->assured.capacity = query->count;
    ranking->assured.heap = allocate(query->count, sizeof(struct neighbour));
    if (!ranking->assured.heap)
        return -ENOMEM;
    return probe_prepare(&ranking->probe, query->vector, copy->axis, copy->dimensions);
}

int ranking_offer(struct ranking *ranking, struct finds *finds, size_t block, unsigned hits,
                  const float *bounds)
{
    const struct block *rows = compact_copy_block(ranking->copy, block);
    for (; hits; hits &= hits - 1) {
        int place = __builtin_ctz(hits);
        struct neighbour found = {block * BLOCK_ROWS + place, bounds[place]};
        if (search_is_excluded(ranking->query, found.row))
            continue;
        finds->upper[finds->count] = found;
        found.similarity -=
            2 * sketch_margin(&ranking->probe.sketch, rows->length[place], rows->error[place]);
        finds->lower[finds->count++] = found;
    }
    return finds->count > BLOCK_ROWS ? ranking_take(ranking, finds) : 0;
}

int ranking_take(struct ranking *ranking, struct finds *finds)
{
    size_t most = 2 * ranking->query->count + SPARE_CANDIDATES;
    struct buffer overflow = {};
    if (finds->count == 0)
        return 0;

    pthread_mutex_lock(&ranking->lock);
    buffer_append(&ranking->candidates, finds->upper, finds->count * sizeof *finds->upper);
    while (finds->count > 0)
        best_offer(&ranking->assured, finds->lower[--finds->count]);
    raise_floor(ranking, &ranking->assured);
    /* Only rows too alike for their sketches to tell apart pile up like this. */
    if (ranking->candidates.size / sizeof(struct neighbour) > most &&
        drop_below_floor(ranking, &ranking->candidates) > most / 2) {
        overflow = ranking->candidates;
        ranking->candidates = (struct buffer){};
    }
    pthread_mutex_unlock(&ranking->lock);
    return overflow.data ? score_and_free(ranking, &overflow) : 0;
}

/* Appends, in order, the rows whose similarity follows from the kinds alone to be 0, or NaN. */
static void append_unscanned(struct ranking *ranking, double zero_or_nan)
{
    struct best *found = &ranking->scored;
    for (uint64_t row = 0; row < ranking->copy->rows && found->count < found->capacity; row++) {
        enum row_kind kind = ranking->copy->kinds[row];
        bool was_scanned = ranking->kind == VECTOR_UNIT && kind != ROW_NOT_FINITE;
        bool is_zero = ranking->kind == VECTOR_ZERO || kind == ROW_ZERO;
        if (!was_scanned && kind != ROW_SHADOWED && is_zero == (zero_or_nan == 0) &&
            !search_is_excluded(ranking->query, row))
            found->heap[found->count++] = (struct neighbour){row, zero_or_nan};
    }
}

int ranking_finish(struct ranking *ranking)
{
    struct best *found = &ranking->scored;
    TRY(score_and_free(ranking, &ranking->candidates));
    qsort(found->heap, found->count, sizeof(struct neighbour), compare_best_first);
    append_unscanned(ranking, 0);
    append_unscanned(ranking, NAN);
    if (found->count < found->capacity)
        return fail(EIO, "the index of keys is damaged: it counts more than the table has");
    return 0;
}

void ranking_free(struct ranking *ranking)
{
    probe_free(&ranking->probe);
    free(ranking->assured.heap);
    buffer_free(&ranking->candidates);
}
