#include "view/content_body.h"

#include "array/cache.h"
#include "base/threads.h"
#include "base/work.h"

/* A seek formats about this much that the reader did not ask for. */
#define BLOCK_BYTES (32 * KIB)
/* Encoded in one go, while it stays in the processor's cache. */
#define STEP_BYTES (128 * KIB)
#define MOST_MEASURED (UINT64_C(1) << 32)

static uint64_t element_count(const struct body *body)
{
    return body->encoder->array ? body->encoder->array->count : 0;
}

int body_plan(struct body *body, const struct encoder *encoder)
{
    *body = (struct body){encoder, {1, 1, 1, 1}, .block_elements = 1, .blocks_each_piece = 1};
    uint64_t count = element_count(body);
    if (count == 0)
        return 0;
    /* Text takes about three times the bytes of the numbers that it spells. */
    size_t size = encoder->array->type->size;
    TRY(scan_pace(encoder->array, encoder->width ? encoder->width : 3 * size, &body->pace));
    if (!encoder->width)
        body->block_elements = MAX(1, BLOCK_BYTES / body->pace.weight);
    body->blocks_each_piece = divide_up(body->pace.piece, body->block_elements);
    body->block_count = count / body->pace.piece * body->blocks_each_piece +
                        divide_up(count % body->pace.piece, body->block_elements);
    return 0;
}

static struct cache_key key_of(const struct body *body, uint64_t block)
{
    return (struct cache_key){body->cache_owner, 0, block};
}

void body_free(struct body *body)
{
    for (uint64_t block = 0; body->cache_owner && block < body->block_count; block++)
        cache_forget(key_of(body, block));
    free(body->ends);
}

static uint64_t first_element(const struct body *body, uint64_t block)
{
    return MIN(element_count(body), block / body->blocks_each_piece * body->pace.piece +
                                        block % body->blocks_each_piece * body->block_elements);
}

int body_encode(const struct body *body, const void *values, uint64_t first, size_t count,
                struct buffer *out)
{
    TRY(body->encoder->ops->encode(body->encoder, values, first, count, out));
    return buffer_status(out);
}

/* Blocks whose values have been read, shared among threads a step at a time. */
struct run {
    const struct body *body;
    uint64_t first, end, blocks_each_step;
    step_function *step;
    const char *values;
    struct body *measured; /* the same body, while it is measured */
    char *out;
};

static const char *values_of(const struct run *run, uint64_t block)
{
    uint64_t skipped = first_element(run->body, block) - first_element(run->body, run->first);
    return run->values + skipped * run->body->encoder->array->type->size;
}

static int visit_run(void *context, const void *values, uint64_t, size_t)
{
    struct run *run = context;
    run->values = values;
    return threads_for(divide_up(run->end - run->first, run->blocks_each_step), run->step, run);
}

static int process_run(struct run run)
{
    uint64_t first = first_element(run.body, run.first);
    return scan_run(run.body->encoder->array, first, first_element(run.body, run.end) - first,
                    visit_run, &run);
}

/* Text that is not kept is encoded again. */
static void keep_text(struct body *body, uint64_t block, struct span text)
{
    int64_t size = (int64_t)text.size;
    if (size > 0 && atomic_fetch_sub(&body->room, size) >= size)
        (void)cache_put(key_of(body, block), text.data, text.size);
}

/* False if the block's text is not in the cache. */
static bool copy_kept_text(const struct body *body, uint64_t block, char *out)
{
    struct cache_entry *entry = body->cache_owner ? cache_find(key_of(body, block)) : nullptr;
    if (!entry)
        return false;
    bool is_whole = entry->size == body_offset_of(body, block + 1) - body_offset_of(body, block);
    if (is_whole)
        memcpy(out, entry->data, entry->size);
    cache_release(entry);
    return is_whole;
}

static int measure_block(void *context, size_t index)
{
    const struct run *run = context;
    struct body *body = run->measured;
    uint64_t block = run->first + index;
    uint64_t first = first_element(body, block);
    size_t count = first_element(body, block + 1) - first;
    uint64_t size = 0;
    int status;
    if (body->encoder->ops->measure && body->room <= 0) {
        status =
            body->encoder->ops->measure(body->encoder, values_of(run, block), first, count, &size);
    } else {
        struct buffer text = {};
        status = body_encode(body, values_of(run, block), first, count, &text);
        size = text.size;
        if (status == 0)
            keep_text(body, block, buffer_span(&text));
        buffer_free(&text);
    }
    body->ends[block] = status < 0 ? 0 : size + 1;
    return status;
}

static int measure_piece(void *context, size_t piece)
{
    struct body *body = context;
    uint64_t first = piece * body->blocks_each_piece;
    uint64_t end = MIN(first + body->blocks_each_piece, body->block_count);
    while (first < end && body->ends[first])
        first++;
    struct run run = {body, first, end, 1, measure_block, .measured = body};
    return first < end ? process_run(run) : 0;
}

static int check_measurable(const struct array *array)
{
    /* An element may hold many values, and none of them takes more than 16 bytes. */
    if (array->count <= MOST_MEASURED && array->count * array->type->size <= 16 * MOST_MEASURED)
        return 0;
    return fail(EFBIG, "its size depends on more than 2^32 values; read a slice, the .txt view, "
                       "or use slabfs cat");
}

static int start_measuring(struct body *body)
{
    const struct encoder *encoder = body->encoder;
    if (!encoder->ops->measure || encoder->array->type->is_variable) {
        body->room = (int64_t)(cache_limit() / 4);
        body->cache_owner = cache_new_owner();
    }
    body->ends = allocate(body->block_count, sizeof *body->ends);
    return body->ends ? 0 : -ENOMEM;
}

int body_measure(struct body *body)
{
    uint64_t count = element_count(body);
    if (body->encoder->width || count == 0)
        return multiply_sizes(count, body->encoder->width, &body->size) < 0 ? -EFBIG : 0;

    TRY(check_measurable(body->encoder->array));
    if (!body->ends)
        TRY(start_measuring(body));
    TRY(threads_pipeline(divide_up(count, body->pace.piece), body->pace.depth, measure_piece,
                         nullptr, body));
    for (uint64_t block = 0; block < body->block_count; block++)
        body->ends[block] = body->size += body->ends[block] - 1;
    return 0;
}

uint64_t body_offset_of(const struct body *body, uint64_t block)
{
    return body->ends && block > 0 ? body->ends[block - 1] : block * body->encoder->width;
}

uint64_t body_block_at(const struct body *body, uint64_t offset)
{
    if (!body->ends)
        return offset / body->encoder->width;
    uint64_t low = 0;
    for (uint64_t high = body->block_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (body->ends[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int render_step(void *context, size_t index)
{
    const struct run *run = context;
    const struct body *body = run->body;
    uint64_t block = run->first + index * run->blocks_each_step;
    uint64_t end = MIN(block + run->blocks_each_step, run->end);
    uint64_t first = first_element(body, block);
    uint64_t offset = body_offset_of(body, block);
    size_t size = body_offset_of(body, end) - offset;

    struct buffer text = {};
    buffer_reserve(&text, size);
    int status =
        body_encode(body, values_of(run, block), first, first_element(body, end) - first, &text);
    if (status == 0 && text.size != size)
        status = fail(EIO, "its values have changed since they were measured");
    if (status == 0)
        memcpy(run->out + (offset - body_offset_of(body, run->first)), text.data, size);
    buffer_free(&text);
    return status;
}

int body_render(const struct body *body, uint64_t first, uint64_t end, char *out)
{
    if (!body->encoder->ops->encode)
        return array_read_run(body->encoder->array, first, end - first, out, nullptr);
    for (; first < end && copy_kept_text(body, first, out); first++)
        out += body_offset_of(body, first + 1) - body_offset_of(body, first);
    if (first == end)
        return 0;
    uint64_t blocks_each_step = MAX(1, STEP_BYTES / (body->block_elements * body->pace.weight));
    return process_run((struct run){body, first, end, blocks_each_step, render_step, .out = out});
}

uint64_t body_cost(const struct body *body, uint64_t first, uint64_t end)
{
    struct array *array = body->encoder->array;
    uint64_t cost = 0;
    for (uint64_t at = first_element(body, first), stop = first_element(body, end); at < stop;) {
        struct selection slab;
        struct plan plan = {};
        at += selection_from_run(&slab, array->rank, array->shape, at, stop - at);
        array_plan(array, &slab, &plan);
        /* Neighbouring slabs mostly touch the same chunks. */
        cost = MAX(cost, plan.bytes_decoded);
    }
    return cost;
}

bool body_is_plain_copy(const struct body *body)
{
    struct array *array = body->encoder->array;
    struct selection all;
    struct plan plan = {};
    if (body->encoder->ops->encode)
        return false;
    for (int i = 0; i < array->rank; i++)
        if (array->tile[i] > 1)
            return false;
    selection_all(&all, array->rank, array->shape);
    array_plan(array, &all, &plan);
    bool is_copied = strcmp(plan.route, "direct") == 0 || strcmp(plan.route, "mapped") == 0;
    return is_copied && plan.chunks == 0 && plan.bytes_decoded == body->size;
}
