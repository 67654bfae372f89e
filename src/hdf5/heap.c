/* heap.c: reads variable-length strings and sequences straight from the file's global heap.
 *
 * A dataset stores a length, the address of a collection and an index for each. libhdf5 fetches
 * them one by one, on one core; here each collection is read once for all its values. */
#include <inttypes.h>

#include "array/basic.h"
#include "array/cache.h"
#include "base/work.h"
#include "hdf5/routes.h"

/* The layouts of the HDF5 file format, for addresses and lengths of 8 bytes. */
struct __attribute__((packed)) stored_value {
    uint32_t length; /* in elements */
    uint64_t collection;
    uint32_t index;
};

struct collection_heading {
    char signature[5]; /* with the version */
    char reserved[3];
    uint64_t size;
};

struct object_heading {
    uint16_t index; /* 0 for the free space at the end */
    uint16_t references;
    uint32_t reserved;
    uint64_t size;
};

enum {
    OBJECT_ALIGNMENT = 8,
    MOST_OBJECTS = 65536
};

struct heap {
    struct file *file;
    uint64_t base;
    size_t item_size; /* 0 for strings */
};

/* Neighbouring values in one collection, and where their bytes go. */
struct run {
    uint64_t collection;
    size_t first, count;
    size_t offset;
};

struct batch {
    const struct heap *heap;
    const struct stored_value *values;
    char *bytes;
    char *spans;
};

struct collection {
    uint64_t address;
    char *data;
    size_t size;
    uint32_t *offsets; /* of each index's heading, or 0; in the same block as `data` */
    size_t index_count;
    size_t block_size;
};

static int fail_damaged(uint64_t address)
{
    return fail(EIO, "the heap of variable-length values at address %" PRIu64 " is damaged",
                address);
}

static bool index_objects(struct collection *collection)
{
    struct object_heading object;
    size_t known = 0;
    for (size_t at = sizeof(struct collection_heading); at + sizeof object <= collection->size;) {
        memcpy(&object, collection->data + at, sizeof object);
        if (object.index == 0)
            break;
        if (object.size > collection->size - at - sizeof object)
            return false;
        for (; known <= object.index; known++)
            collection->offsets[known] = 0;
        collection->offsets[object.index] = (uint32_t)at;
        at += sizeof object + roundup(object.size, OBJECT_ALIGNMENT);
    }
    collection->index_count = known;
    return true;
}

static int load_collection(const struct heap *heap, int descriptor, uint64_t address,
                           struct collection *collection)
{
    struct collection_heading heading;
    uint64_t file_size = (uint64_t)heap->file->stat.st_size;
    if (address > file_size || heap->base > file_size - address)
        return fail_damaged(address);
    uint64_t offset = heap->base + address;
    TRY(file_read_borrowed(descriptor, offset, sizeof heading, &heading));
    if (memcmp(heading.signature, "GCOL\1", sizeof heading.signature) != 0 ||
        heading.size < sizeof heading || heading.size > file_size - offset)
        return fail_damaged(address);
    if (heading.size > MAX_MESSAGE_SIZE)
        return fail(EIO, "a value takes more than the limit of %zu GiB", MAX_MESSAGE_SIZE / GIB);
    size_t table_size = MOST_OBJECTS * sizeof *collection->offsets;
    if (table_size + heading.size > collection->block_size) {
        cache_return(collection->offsets, collection->block_size);
        collection->block_size = table_size + roundup(heading.size, 128 * KIB);
        collection->offsets = cache_borrow(collection->block_size);
    }
    if (!collection->offsets)
        return -ENOMEM;
    collection->data = (char *)collection->offsets + table_size;
    collection->size = heading.size;
    collection->address = address;
    TRY(file_read_borrowed(descriptor, offset, collection->size, collection->data));
    return index_objects(collection) ? 0 : fail_damaged(address);
}

static size_t size_of_value(const struct heap *heap, const struct stored_value *value)
{
    return value->collection == 0 ? 0 : value->length * MAX(heap->item_size, 1);
}

static int copy_run(const struct batch *batch, const struct run *run,
                    const struct collection *collection)
{
    char *to = batch->bytes + run->offset;
    for (size_t i = run->first; i < run->first + run->count; i++) {
        const struct stored_value *value = &batch->values[i];
        size_t size = size_of_value(batch->heap, value);
        if (size == 0)
            continue;
        struct object_heading object;
        uint32_t at =
            value->index < collection->index_count ? collection->offsets[value->index] : 0;
        memcpy(&object, collection->data + at, sizeof object);
        if (at == 0 || object.size != size)
            return fail_damaged(run->collection);
        const char *from = collection->data + at + sizeof object;
        memcpy(to, from, size);
        struct span span = {to, batch->heap->item_size ? size : strnlen(from, size)};
        memcpy(batch->spans + i * sizeof span, &span, sizeof span);
        to += size;
    }
    return 0;
}

static int compare_runs(const void *a, const void *b)
{
    uint64_t first = ((const struct run *)a)->collection;
    uint64_t second = ((const struct run *)b)->collection;
    return (first > second) - (first < second);
}

static int copy_runs(const struct batch *batch, struct run *runs, size_t count)
{
    qsort(runs, count, sizeof *runs, compare_runs);
    int descriptor = file_borrow(batch->heap->file);
    TRY(descriptor);
    struct collection collection = {};
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        status = work_check();
        if (status == 0 && (i == 0 || runs[i].collection != collection.address))
            status = load_collection(batch->heap, descriptor, runs[i].collection, &collection);
        if (status == 0)
            status = copy_run(batch, &runs[i], &collection);
    }
    cache_return(collection.offsets, collection.block_size);
    return file_return(batch->heap->file, status);
}

/* Also gives the empty values their spans. */
static int find_runs(const struct batch *batch, size_t count, struct buffer *runs, size_t *total)
{
    struct run run = {};
    for (size_t i = 0; i < count; i++) {
        const struct stored_value *value = &batch->values[i];
        size_t size = size_of_value(batch->heap, value);
        if (size == 0) {
            memcpy(batch->spans + i * sizeof(struct span), &(struct span){"", 0},
                   sizeof(struct span));
            continue;
        }
        if (size > (uint64_t)batch->heap->file->stat.st_size)
            return fail_damaged(value->collection);
        if (value->collection != run.collection) {
            buffer_append(runs, &run, run.count ? sizeof run : 0);
            run = (struct run){value->collection, i, 0, *total};
        }
        run.count = i + 1 - run.first;
        *total = MIN(*total + size, 2 * ARENA_LIMIT);
    }
    buffer_append(runs, &run, run.count ? sizeof run : 0);
    return buffer_status(runs);
}

static int convert(void *context, const void *from, size_t count, void *to, struct arena *arena)
{
    struct batch batch = {.heap = context, .values = from, .spans = to};
    struct buffer runs = {};
    size_t total = 0;
    int status = find_runs(&batch, count, &runs, &total);
    if (status == 0 && total > 0) {
        batch.bytes = arena_allocate(arena, total);
        status = batch.bytes
                     ? copy_runs(&batch, (struct run *)runs.data, runs.size / sizeof(struct run))
                     : -ENOMEM;
    }
    buffer_free(&runs);
    return status;
}

static void destroy(void *context)
{
    struct heap *heap = context;
    file_unref(heap->file);
    free(heap);
}

bool heap_can_read(const struct element *element)
{
    const struct dtype *type = element->type;
    const struct packing *item = element->packing.parts;
    if (type->kind == DTYPE_SEQUENCE)
        return !type->base->is_variable && packing_is_as_in_memory(item);
    return type == dtype_string();
}

int heap_stored_type(struct dtype **out)
{
    return dtype_new_bytes(DTYPE_OPAQUE, sizeof(struct stored_value), out);
}

int heap_array(const struct place *place, uint64_t base, struct array *stored, struct array **out)
{
    struct dtype *type = place->element->type;
    struct heap *heap = allocate(1, sizeof *heap);
    if (!heap)
        return -ENOMEM;
    *heap = (struct heap){file_ref(place->file), base,
                          type->kind == DTYPE_SEQUENCE ? type->base->size : 0};
    return array_convert(stored, type, (struct conversion){convert, destroy, heap}, out);
}
