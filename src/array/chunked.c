#include "array/chunked.h"

#include <stdckdint.h>

#include "array/cache.h"
#include "base/stats.h"
#include "base/threads.h"

enum {
    MOST_IN_BATCH = 128,
    FEWEST_ABREAST = 3
};

/* Small enough that a batch is still in the processor's cache when it is copied out. */
#define BATCH_BYTES (256 * KIB)

struct reading {
    struct array *array;
    const struct chunk_store *store;
    const struct selection *selection;
    char *out;
    uint64_t out_shape[MAX_RANK];
    uint64_t touched[MAX_RANK]; /* chunks along each axis */
    uint64_t total;
    size_t chunk_size;
    size_t spacing; /* in a batch's scratch, so that the chunks do not share sets of the cache */
    size_t batch;
    bool keeps_whole, keeps_partial; /* which chunks are worth a place in the cache */
};

/* What one chunk gives to the output. */
struct part {
    uint64_t index;
    struct selection from, to;
    bool is_whole; /* all of the chunk that lies inside the array */
    char *place;   /* where it goes, if it is one run of the output; else nullptr */
};

/* A chunk of a batch that is not in the cache. */
struct missing {
    uint64_t number;           /* among the touched chunks */
    struct cache_entry *entry; /* claimed, or nullptr */
    bool is_in_place;
};

static uint64_t chunks_touched(struct range axis, uint64_t tile)
{
    if (axis.count == 0 || axis.step >= tile)
        return axis.count;
    return (axis.start + (axis.count - 1) * axis.step) / tile - axis.start / tile + 1;
}

static void find_part(const struct reading *reading, uint64_t number, struct part *part)
{
    const struct array *array = reading->array;
    part->index = 0;
    part->from.rank = part->to.rank = array->rank;
    part->is_whole = true;
    bool is_one_run = true;
    bool inner_axes_are_whole = true;
    uint64_t grid_stride = 1;
    size_t out_stride = array->type->size;
    size_t out_offset = 0;
    for (int i = array->rank - 1; i >= 0; i--) {
        struct range axis = reading->selection->axes[i];
        uint64_t tile = array->tile[i];
        uint64_t nth = number % reading->touched[i];
        number /= reading->touched[i];
        uint64_t chunk =
            axis.step >= tile ? (axis.start + nth * axis.step) / tile : axis.start / tile + nth;
        uint64_t origin = chunk * tile;
        uint64_t first = origin > axis.start ? divide_up(origin - axis.start, axis.step) : 0;
        uint64_t count = MIN(axis.count, divide_up(origin + tile - axis.start, axis.step)) - first;

        part->from.axes[i] =
            (struct range){axis.start + first * axis.step - origin, count, axis.step};
        part->to.axes[i] = (struct range){first, count, 1};
        part->is_whole &= count == MIN(tile, array->shape[i] - origin);
        part->index += chunk * grid_stride;
        grid_stride *= divide_up(array->shape[i], tile);
        is_one_run &= inner_axes_are_whole || count == 1;
        inner_axes_are_whole &= count == axis.count;
        out_offset += first * out_stride;
        out_stride *= axis.count;
    }
    part->place = is_one_run ? reading->out + out_offset : nullptr;
}

static struct cache_key key_of(const struct reading *reading, uint64_t index)
{
    return (struct cache_key){reading->store->owner, reading->store->object, index};
}

static void copy_part(const struct reading *reading, const struct part *part, const void *chunk)
{
    selection_copy(reading->array->type->size, chunk, reading->array->tile, &part->from,
                   reading->out, reading->out_shape, &part->to);
}

static size_t size_of_part(const struct reading *reading, const struct part *part)
{
    return selection_count(&part->from) * reading->array->type->size;
}

static int load(const struct reading *reading, const struct chunk_request *requests, size_t count)
{
    TRY(reading->store->load(reading->array, requests, count));
    stats_add(COUNT_CHUNKS_DECODED, (int64_t)count);
    stats_add(COUNT_BYTES_DECODED, (int64_t)(count * reading->chunk_size));
    return 0;
}

static int can_read_in_part(const struct reading *reading, const struct part *part)
{
    const struct chunk_store *store = reading->store;
    /* Filling a smaller chunk costs little more than asking about it each time. */
    if (store->is_plain || !store->is_unwritten || reading->chunk_size < 4 * MIB)
        return store->is_plain;
    return store->is_unwritten(reading->array, part->index);
}

static int read_in_part(const struct reading *reading, const struct part *part)
{
    if (part->place)
        return reading->store->read_part(reading->array, part->index, &part->from, part->place);
    size_t size = size_of_part(reading, part);
    void *values = cache_borrow(size);
    if (!values)
        return -ENOMEM;
    int status = reading->store->read_part(reading->array, part->index, &part->from, values);
    if (status == 0)
        selection_copy(reading->array->type->size, values, nullptr, &part->from, reading->out,
                       reading->out_shape, &part->to);
    cache_return(values, size);
    return status;
}

struct batch {
    size_t missing_count, busy_count;
    size_t scratch_size;
    struct missing missing[MOST_IN_BATCH];
    struct chunk_request requests[MOST_IN_BATCH];
    uint64_t busy[MOST_IN_BATCH];
};

/* Serves a chunk at once if it can, and else adds it to the batch. */
static int sort_chunk(const struct reading *reading, uint64_t number, struct batch *batch)
{
    struct part part;
    find_part(reading, number, &part);
    bool is_large = reading->chunk_size >= 64 * KIB;
    int in_part = is_large && !part.is_whole ? can_read_in_part(reading, &part) : 0;
    if (in_part)
        return in_part < 0 ? in_part : read_in_part(reading, &part);

    struct cache_entry *entry = nullptr;
    int claim = CACHE_CLAIMED;
    if (part.is_whole ? reading->keeps_whole : reading->keeps_partial)
        TRY(claim = cache_claim(key_of(reading, part.index), reading->chunk_size, &entry));
    else if (is_large && (entry = cache_find(key_of(reading, part.index))))
        claim = CACHE_HIT;

    if (claim == CACHE_HIT) {
        copy_part(reading, &part, entry->data);
        cache_release(entry);
    } else if (claim == CACHE_BUSY) {
        batch->busy[batch->busy_count++] = number;
    } else {
        bool in_place = !entry && part.place && size_of_part(reading, &part) == reading->chunk_size;
        void *out = in_place ? part.place : nullptr;
        batch->scratch_size += entry || in_place ? 0 : reading->spacing;
        batch->requests[batch->missing_count] =
            (struct chunk_request){part.index, entry ? entry->data : out};
        batch->missing[batch->missing_count++] = (struct missing){number, entry, in_place};
        stats_add(COUNT_CACHE_MISSES, !entry);
    }
    return 0;
}

/* How many chunks from the `first` missing one lie side by side in both the scratch and the output,
 * and give the same part of themselves. */
static size_t count_abreast(const struct reading *reading, const struct batch *batch, size_t first,
                            const struct part *part)
{
    int last = part->from.rank - 1;
    if (last < 0 || part->from.axes[last].count != reading->array->tile[last])
        return 1;
    struct range to = part->to.axes[last];
    size_t most =
        MIN(batch->missing_count - first, (reading->out_shape[last] - to.start) / to.count);
    const struct missing *missing = &batch->missing[first];
    size_t count = 0;
    while (count < most && !missing[count].entry && !missing[count].is_in_place &&
           missing[count].number == missing->number + count)
        count++;
    return MAX(count, 1);
}

/* Copied together, narrow chunks fill each line of the output's cache at one visit. Returns how
 * many were copied. */
static size_t copy_abreast(const struct reading *reading, const struct batch *batch, size_t first)
{
    struct part part;
    find_part(reading, batch->missing[first].number, &part);
    const char *chunk = batch->requests[first].out;
    size_t count = count_abreast(reading, batch, first, &part);
    if (count < FEWEST_ABREAST) {
        copy_part(reading, &part, chunk);
        return 1;
    }
    size_t size = reading->array->type->size;
    int last = part.from.rank - 1;
    struct box_copy box = {.rank = last + 1, .item_size = size * reading->array->tile[last]};
    for (int i = 0; i < last; i++)
        box.count[i] = part.from.axes[i].count;
    chunk += selection_strides(&part.from, reading->array->tile, size, box.from_stride);
    char *out = reading->out + selection_strides(&part.to, reading->out_shape, size, box.to_stride);
    box.count[last] = count;
    box.from_stride[last] = reading->spacing;
    box.to_stride[last] = box.item_size;
    box_copy_run(&box, chunk, out);
    return count;
}

/* Settles the batch's claims whatever `status` is, and returns the first failure. */
static int load_missing(const struct reading *reading, struct batch *batch, int status)
{
    char *scratch = nullptr;
    if (status == 0 && batch->scratch_size && !(scratch = cache_borrow(batch->scratch_size)))
        status = -ENOMEM;
    for (size_t i = 0, used = 0; scratch && i < batch->missing_count; i++)
        if (!batch->requests[i].out)
            batch->requests[i].out = scratch + reading->spacing * used++;
    if (status == 0 && batch->missing_count)
        status = load(reading, batch->requests, batch->missing_count);

    for (size_t i = 0; i < batch->missing_count; i++)
        if (batch->missing[i].entry)
            cache_settle(batch->missing[i].entry, status == 0);
    for (size_t i = 0; status == 0 && i < batch->missing_count;)
        i += batch->missing[i].is_in_place ? 1 : copy_abreast(reading, batch, i);
    for (size_t i = 0; i < batch->missing_count; i++)
        cache_release(batch->missing[i].entry);
    cache_return(scratch, batch->scratch_size);
    return status;
}

struct awaited {
    const struct reading *reading;
    struct part part;
};

static int load_awaited(void *context, void *data)
{
    const struct awaited *awaited = context;
    return load(awaited->reading, &(struct chunk_request){awaited->part.index, data}, 1);
}

static int await_chunk(const struct reading *reading, uint64_t number)
{
    struct awaited awaited = {.reading = reading};
    find_part(reading, number, &awaited.part);
    struct cache_entry *entry;
    TRY(cache_get(key_of(reading, awaited.part.index), reading->chunk_size, load_awaited, &awaited,
                  &entry));
    copy_part(reading, &awaited.part, entry->data);
    cache_release(entry);
    return 0;
}

/* Chunks that another thread is loading come last, so that nobody waits while holding a claim. */
static int read_batch(void *context, size_t index)
{
    const struct reading *reading = context;
    struct batch batch;
    batch.missing_count = batch.busy_count = batch.scratch_size = 0;
    uint64_t first = index * reading->batch;
    int status = 0;
    for (uint64_t i = first; status == 0 && i < MIN(first + reading->batch, reading->total); i++)
        status = sort_chunk(reading, i, &batch);
    TRY(load_missing(reading, &batch, status));
    for (size_t i = 0; i < batch.busy_count; i++)
        TRY(await_chunk(reading, batch.busy[i]));
    return 0;
}

/* Enough chunks to fill a cache line of the output, if each is narrower than that. */
static size_t batch_size(const struct reading *reading)
{
    const struct array *array = reading->array;
    int last = array->rank - 1;
    size_t wanted = BATCH_BYTES / reading->chunk_size;
    if (last >= 0 && reading->touched[last] >= FEWEST_ABREAST) {
        size_t abreast = CACHE_LINE / (array->tile[last] * array->type->size);
        wanted = MAX(wanted, MIN(abreast, reading->total / threads_count()));
        if (wanted > reading->touched[last])
            wanted -= wanted % reading->touched[last];
    }
    size_t most = cache_limit() / 8 / threads_count() / reading->chunk_size;
    return MAX(1, MIN(MIN(wanted, most), MOST_IN_BATCH));
}

int chunked_read(struct array *array, const struct chunk_store *store,
                 const struct selection *selection, void *out)
{
    struct reading reading = {.array = array,
                              .store = store,
                              .selection = selection,
                              .out = out,
                              .total = 1,
                              .chunk_size = array_tile_size(array)};
    for (int i = 0; i < array->rank; i++) {
        reading.out_shape[i] = selection->axes[i].count;
        reading.touched[i] = chunks_touched(selection->axes[i], array->tile[i]);
        reading.total *= reading.touched[i];
    }
    size_t limit = cache_limit();
    reading.batch = batch_size(&reading);
    reading.spacing = reading.chunk_size + (reading.batch > 1 ? CACHE_LINE : 0);
    /* Chunks that would push each other out before the next read are not worth keeping. */
    reading.keeps_partial = reading.total <= MAX(1, limit / 4 * 3 / reading.chunk_size);
    reading.keeps_whole = reading.keeps_partial && !store->is_plain && cache_expects_reuse() &&
                          array->count * array->type->size <= cache_small_size();
    return threads_for(divide_up(reading.total, reading.batch), read_batch, &reading);
}

void chunked_plan(const struct array *array, const struct selection *selection, struct plan *plan)
{
    uint64_t total = 1;
    for (int i = 0; i < array->rank; i++)
        total *= chunks_touched(selection->axes[i], array->tile[i]);
    uint64_t bytes;
    plan->chunks += total;
    if (ckd_mul(&bytes, total, array_tile_size(array)) ||
        ckd_add(&plan->bytes_decoded, plan->bytes_decoded, bytes))
        plan->bytes_decoded = UINT64_MAX;
}
