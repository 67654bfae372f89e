#include "array/scan.h"

#include "array/cache.h"
#include "base/threads.h"

/* Large enough to hide the hand-over between threads, and small enough to stay in their caches. */
#define USUAL_PIECE MIB

/* The elements between two places where a C-order reader is done with every tile it has begun. */
static uint64_t band_of(const struct array *array)
{
    uint64_t inner = array->count;
    for (int i = 0; i < array->rank && inner > 0; i++) {
        inner /= array->shape[i];
        if (MIN(array->tile[i], array->shape[i]) > 1)
            return MIN(array->tile[i], array->shape[i]) * inner;
    }
    return 1;
}

static size_t scan_budget(void)
{
    return cache_limit() / 4 * 3;
}

static struct pace pace_in_bands(const struct array *array, size_t weight, uint64_t band)
{
    size_t budget = scan_budget();
    band = MAX(1, band);
    uint64_t usual = MAX(1, MIN(USUAL_PIECE, budget / 8) / weight);
    uint64_t most = MAX(1, budget / weight);
    /* A band that outgrows the cache is decoded once for each of a few equal parts. */
    uint64_t piece = band <= usual ? usual / band * band : divide_up(band, divide_up(band, most));
    if (piece > array->count)
        piece = array->count;
    if (piece == 0)
        piece = 1;
    return (struct pace){piece, weight, MIN(most / piece, 2 * (size_t)threads_count() + 1),
                         array_tile_size(array)};
}

struct pace scan_pace_for(const struct array *array, size_t weight)
{
    return pace_in_bands(array, weight, band_of(array));
}

/* The bytes of chunks under the first `count` elements of a mapped array; 0 for any other. */
static uint64_t mapped_cost(struct array *array, uint64_t count)
{
    struct selection slab;
    struct plan plan = {};
    selection_from_run(&slab, array->rank, array->shape, 0, count);
    array_plan(array, &slab, &plan);
    return plan.chunks > 1 && strcmp(plan.route, "mapped") == 0 ? plan.bytes_decoded : 0;
}

/* An array that is mapped onto others has no tiles, and leaves their chunks in the cache from one
 * piece to the next. Where those would not fit, pieces grow for as long as they need no more. */
static uint64_t mapped_band(struct array *array, uint64_t piece)
{
    uint64_t cost = piece < array->count && band_of(array) == 1 ? mapped_cost(array, piece) : 0;
    while (cost > scan_budget() && piece < array->count &&
           mapped_cost(array, MIN(2 * piece, array->count)) == cost)
        piece = MIN(2 * piece, array->count);
    return piece;
}

/* Reads more and more elements, until they take enough memory to judge by. */
static int sample_span_size(struct array *array, size_t *mean)
{
    *mean = 0;
    for (size_t count = 4; count <= 1024; count *= 16) {
        size_t taken = MIN(count, array->count);
        void *values = allocate_uninitialised(taken, array->type->size);
        struct arena arena = {};
        int status = values ? array_read_run(array, 0, taken, values, &arena) : -ENOMEM;
        size_t size = arena.size;
        arena_free(&arena);
        free(values);
        /* Damage at the start must not fail the rest. */
        if (status < 0)
            return error_is_transient(status) ? status : 0;
        *mean = size / taken;
        if (taken == array->count || size + taken * array->type->size > 64 * KIB)
            break;
    }
    return 0;
}

int scan_pace(struct array *array, size_t output_size, struct pace *out)
{
    size_t span_size = 0;
    if (array->type->is_variable && array->count > 4 && !array->is_slow)
        TRY(sample_span_size(array, &span_size));
    *out = scan_pace_for(array, MAX(output_size, array->type->size) + span_size);
    uint64_t band = mapped_band(array, out->piece);
    if (band != out->piece)
        *out = pace_in_bands(array, out->weight, band);
    return 0;
}

int scan_run(struct array *array, uint64_t first, size_t count, scan_visitor *visit, void *context)
{
    size_t size = count * array->type->size;
    void *values = cache_borrow(size);
    if (!values)
        return -ENOMEM;
    struct arena arena = {};
    int status = array_read_run(array, first, count, values, &arena);
    if (status == 0)
        status = visit(context, values, first, count);
    arena_free(&arena);
    cache_return(values, size);
    return status;
}

struct scan {
    struct array *array;
    uint64_t piece;
    scan_visitor *visit;
    void *context;
};

static int scan_piece(void *context, size_t index)
{
    const struct scan *scan = context;
    uint64_t first = index * scan->piece;
    return scan_run(scan->array, first, MIN(scan->piece, scan->array->count - first), scan->visit,
                    scan->context);
}

int scan_array(struct array *array, scan_visitor *visit, void *context)
{
    struct pace pace;
    TRY(scan_pace(array, 0, &pace));
    struct scan scan = {array, pace.piece, visit, context};
    return threads_pipeline(divide_up(array->count, pace.piece), pace.depth, scan_piece, nullptr,
                            &scan);
}
