/* chunks.c: the chunk route. A worker says where chunks lie, and the daemon reads and decodes. */
#include <inttypes.h>

#include "array/cache.h"
#include "array/chunked.h"
#include "codec/codec.h"
#include "hdf5/call.h"
#include "hdf5/routes.h"
#include "source/stored.h"

#define FIRST_PAGE_INDEX (UINT64_C(1) << 63)
#define MOST_PAGE_BYTES (2 * MIB) /* of values; locating more at once makes a stream falter */
#define MOST_JOINED_BYTES MIB
#define MOST_SKIPPED_BYTES (4 * KIB) /* index nodes lie between chunks */

enum {
    /* Chunks are located a page at a time, and a scan makes fewer requests with long pages. */
    SHORT_PAGE = 64,
    LONG_PAGE = 512,
    SHORTEST_SCAN = 16
};

struct chunks {
    struct array base;
    struct chunk_store store;
    struct file *file;
    struct chunking *chunking;
    size_t chunk_size;
    uint64_t chunk_count;
    bool is_decoded_by_worker;
};

struct page {
    const struct chunks *chunks;
    uint64_t first, length;
    size_t count; /* less than the length at the end of the grid */
};

/* The part of the array that a chunk covers. */
static void find_box(const struct array *array, uint64_t index, struct selection *box)
{
    box->rank = array->rank;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        uint64_t across = divide_up(array->shape[axis], array->tile[axis]);
        uint64_t start = index % across * array->tile[axis];
        box->axes[axis] =
            (struct range){start, MIN(array->tile[axis], array->shape[axis] - start), 1};
        index /= across;
    }
}

static int within_chunk(const struct chunks *chunks, uint64_t index, int status)
{
    if (status >= 0 || error_is_transient(status))
        return status;
    struct selection box;
    find_box(&chunks->base, index, &box);
    struct buffer corner = {};
    for (int axis = 0; axis < box.rank; axis++)
        buffer_printf(&corner, "%s%" PRIu64, axis ? "," : "", box.axes[axis].start);
    error_prefix("the chunk at [%.*s]", SPAN_ARGS(buffer_span(&corner)));
    buffer_free(&corner);
    return status;
}

static int fill_page(void *context, void *places)
{
    const struct page *page = context;
    struct call call = call_begin(page->chunks->file, REQUEST_LOCATE, page->chunks->store.object);
    wire_put(&call.arguments, page->first);
    wire_put(&call.arguments, page->length);
    int status = call_run(&call);
    if (status == 0) {
        struct span bytes = wire_take_bytes(&call.reply, page->count * sizeof(struct chunk_place));
        memcpy(places, bytes.data, bytes.size);
        status = wire_status(&call.reply);
    }
    return call_end(&call, status);
}

static int check_place(const struct chunks *chunks, uint64_t index, struct chunk_place *place)
{
    if (place->state == CHUNK_UNWRITTEN)
        return 0;
    if (place->state != CHUNK_STORED || place->size == 0 || place->size > 2 * MAX_CHUNK_SIZE)
        return fail(EIO, "its entry in the chunk index is damaged");
    uint64_t file_size = (uint64_t)chunks->file->stat.st_size;
    if (place->offset > file_size || place->size > file_size - place->offset)
        return fail(EIO, "it lies past the end of the file, which is truncated or damaged");
    if (chunks->chunking->filter_count == 0 && place->size != chunks->chunk_size)
        return fail(EIO, "it is damaged: it has %" PRIu64 " bytes instead of %zu", place->size,
                    chunks->chunk_size);
    if (chunks->chunking->skips_edges) {
        struct selection box;
        find_box(&chunks->base, index, &box);
        if (selection_count(&box) * chunks->base.type->size < chunks->chunk_size)
            place->skipped_filters = UINT32_MAX;
    }
    return 0;
}

static int locate(const struct chunks *chunks, const struct chunk_request *requests, size_t count,
                  struct chunk_place *places)
{
    bool is_scan = count >= SHORTEST_SCAN && requests[count - 1].index - requests->index < count;
    uint64_t length = is_scan
                          ? MAX(SHORT_PAGE, MIN(LONG_PAGE, MOST_PAGE_BYTES / chunks->chunk_size))
                          : SHORT_PAGE;
    for (size_t i = 0; i < count;) {
        uint64_t number = requests[i].index / length;
        struct page page = {chunks, number * length, length, 0};
        page.count = MIN(length, chunks->chunk_count - page.first);
        struct cache_key key = {chunks->store.owner, chunks->store.object,
                                FIRST_PAGE_INDEX + 2 * number + (length > SHORT_PAGE)};
        struct cache_entry *entry;
        TRY(cache_get(key, page.count * sizeof *places, fill_page, &page, &entry));
        for (; i < count && requests[i].index / length == number; i++)
            places[i] = ((struct chunk_place *)entry->data)[requests[i].index - page.first];
        cache_release(entry);
    }
    for (size_t i = 0; i < count; i++)
        TRY(within_chunk(chunks, requests[i].index,
                         check_place(chunks, requests[i].index, &places[i])));
    return 0;
}

static void fill(const struct chunks *chunks, void *out, size_t size)
{
    struct span value = chunks->chunking->fill;
    repeat_item(value.size ? value : (struct span){"", 1}, out, size);
}

/* How many chunks from the first lie close enough together for one read. */
static size_t count_adjacent(const struct chunk_place *places, size_t count)
{
    size_t joined = 1;
    for (; joined < count; joined++) {
        const struct chunk_place *next = &places[joined];
        uint64_t end = next[-1].offset + next[-1].size;
        if (next->state != CHUNK_STORED || next->offset < end ||
            next->offset - end > MOST_SKIPPED_BYTES ||
            next->offset + next->size - places->offset > MOST_JOINED_BYTES)
            break;
    }
    return joined;
}

static int read_and_check(const struct chunks *chunks, int descriptor, uint64_t offset, void *out)
{
    char checksum[FLETCHER32_SIZE];
    TRY(file_read_borrowed(descriptor, offset, chunks->chunk_size, out));
    TRY(file_read_borrowed(descriptor, offset + chunks->chunk_size, sizeof checksum, checksum));
    return fail_within(codec_check_fletcher32((struct span){out, chunks->chunk_size}, checksum),
                       "fletcher32");
}

static int decode_adjacent(const struct chunks *chunks, int descriptor,
                           const struct chunk_request *requests, const struct chunk_place *places,
                           size_t count, void *scratch)
{
    const struct chunking *chunking = chunks->chunking;
    size_t size = places[count - 1].offset + places[count - 1].size - places->offset;
    if (count == 1 && chunking->filter_count == 0)
        return file_read_borrowed(descriptor, places->offset, size, requests->out);
    if (count == 1 && size == chunks->chunk_size + FLETCHER32_SIZE && !places->skipped_filters &&
        codec_is_fletcher32_alone(chunking->filters, chunking->filter_count))
        return within_chunk(chunks, requests->index,
                            read_and_check(chunks, descriptor, places->offset, requests->out));
    /* Few sizes, so that blocks are recycled. */
    size_t block_size = roundup(size, 64 * KIB);
    char *stored = cache_borrow(block_size);
    int status = stored ? file_read_borrowed(descriptor, places->offset, size, stored) : -ENOMEM;
    for (size_t i = 0; i < count && status == 0; i++) {
        struct span bytes = {stored + (places[i].offset - places->offset), places[i].size};
        status = codec_decode(chunking->filters, chunking->filter_count, places[i].skipped_filters,
                              bytes, requests[i].out, chunks->chunk_size, scratch);
        status = within_chunk(chunks, requests[i].index, status);
    }
    cache_return(stored, block_size);
    return status;
}

static int decode(const struct chunks *chunks, const struct chunk_request *requests,
                  const struct chunk_place *places, size_t count)
{
    int descriptor = file_borrow(chunks->file);
    TRY(descriptor);
    const struct chunking *chunking = chunks->chunking;
    size_t scratch_size =
        codec_scratch_size(chunking->filters, chunking->filter_count, chunks->chunk_size);
    void *scratch = scratch_size ? cache_borrow(scratch_size) : nullptr;
    int status = scratch_size && !scratch ? -ENOMEM : 0;
    for (size_t i = 0, joined; i < count && status == 0; i += joined) {
        bool is_stored = places[i].state == CHUNK_STORED;
        joined = is_stored ? count_adjacent(places + i, count - i) : 1;
        if (is_stored)
            status = decode_adjacent(chunks, descriptor, requests + i, places + i, joined, scratch);
        else
            fill(chunks, requests[i].out, chunks->chunk_size);
    }
    cache_return(scratch, scratch_size);
    return file_return(chunks->file, status);
}

static int load(struct array *array, const struct chunk_request *requests, size_t count)
{
    const struct chunks *chunks = (struct chunks *)array;
    struct chunk_place *places = allocate(count, sizeof *places);
    if (!places)
        return -ENOMEM;
    int status = locate(chunks, requests, count, places);
    if (status == 0)
        status = decode(chunks, requests, places, count);
    free(places);
    return status;
}

static int is_unwritten(struct array *array, uint64_t index)
{
    struct chunk_place place;
    TRY(locate((struct chunks *)array, &(struct chunk_request){index, nullptr}, 1, &place));
    return place.state == CHUNK_UNWRITTEN;
}

static int read_part(struct array *array, uint64_t index, const struct selection *part, void *out)
{
    const struct chunks *chunks = (struct chunks *)array;
    struct chunk_place place;
    TRY(locate(chunks, &(struct chunk_request){index, nullptr}, 1, &place));
    if (place.state == CHUNK_STORED)
        return stored_read(chunks->file, place.offset, array->type->size, array->tile, part, out);
    fill(chunks, out, selection_count(part) * array->type->size);
    return file_verify(chunks->file, 0);
}

static int load_one_by_worker(const struct chunks *chunks, const struct chunk_request *request)
{
    const struct array *array = &chunks->base;
    struct selection box;
    find_box(array, request->index, &box);
    size_t size = selection_count(&box) * array->type->size;
    if (size == chunks->chunk_size)
        return library_read(chunks->file, chunks->store.object, array->type, &box, request->out,
                            nullptr);
    void *dense = cache_borrow(size);
    if (!dense)
        return -ENOMEM;
    int status =
        library_read(chunks->file, chunks->store.object, array->type, &box, dense, nullptr);
    uint64_t lengths[MAX_RANK];
    for (int axis = 0; axis < box.rank; axis++) {
        box.axes[axis].start = 0;
        lengths[axis] = box.axes[axis].count;
    }
    if (status == 0)
        selection_copy(array->type->size, dense, lengths, &box, request->out, array->tile, &box);
    cache_return(dense, size);
    return status;
}

static int load_by_worker(struct array *array, const struct chunk_request *requests, size_t count)
{
    const struct chunks *chunks = (struct chunks *)array;
    for (size_t i = 0; i < count; i++)
        TRY(within_chunk(chunks, requests[i].index, load_one_by_worker(chunks, &requests[i])));
    return 0;
}

static int read_array(struct array *array, const struct selection *selection, void *out,
                      struct arena *)
{
    return chunked_read(array, &((struct chunks *)array)->store, selection, out);
}

static void plan_array(struct array *array, const struct selection *selection, struct plan *plan)
{
    plan->route = ((struct chunks *)array)->is_decoded_by_worker ? "library" : "chunks";
    chunked_plan(array, selection, plan);
}

static void destroy_array(struct array *array)
{
    struct chunks *chunks = (struct chunks *)array;
    file_unref(chunks->file);
    chunking_unref(chunks->chunking);
}

int chunks_array(const struct place *place, struct chunking *chunking, struct dtype *stored_type,
                 struct array **out)
{
    static const struct array_ops ops = {read_array, plan_array, destroy_array};
    struct dtype *type = stored_type ? stored_type : place->element->type;
    uint64_t chunk_size = type->size;
    for (int axis = 0; axis < place->rank; axis++)
        TRY(multiply_sizes(chunk_size, chunking->shape[axis], &chunk_size));
    if (stored_type && chunking->fill.size != 0 && chunking->fill.size != type->size)
        return wire_malformed();
    TRY(array_new(sizeof(struct chunks), &ops, type, place->rank, place->shape, out));
    struct chunks *chunks = (struct chunks *)*out;
    chunks->store = (struct chunk_store){place->file->serial,
                                         place->address,
                                         stored_type ? load : load_by_worker,
                                         stored_type && !chunking->filter_count,
                                         stored_type ? is_unwritten : nullptr,
                                         read_part};
    chunks->file = file_ref(place->file);
    refs_take(&chunking->refs);
    chunks->chunking = chunking;
    chunks->chunk_size = chunk_size;
    chunks->is_decoded_by_worker = !stored_type;
    chunks->chunk_count = 1;
    for (int axis = 0; axis < place->rank; axis++) {
        chunks->base.tile[axis] = chunking->shape[axis];
        chunks->chunk_count *= divide_up(place->shape[axis], chunking->shape[axis]);
    }
    return 0;
}
