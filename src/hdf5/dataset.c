/* dataset.c: a dataset as an object, and the choice of the cheapest route that is right for it. */
#include "array/basic.h"
#include "hdf5/call.h"
#include "hdf5/hdf5_source.h"
#include "hdf5/objects.h"
#include "hdf5/routes.h"
#include "hdf5/unpack.h"
#include "source/stored.h"

struct dataset {
    struct object base;
    struct array *elements; /* `base.array` before a top-level array type is unfolded */
    struct chunking *chunking;
    uint64_t direct_offset; /* 0 unless the values lie in the file as they do in memory */
    uint64_t stored_size;   /* 0 unless the description gave it */
    enum layout layout;
    bool is_bitfield;
};

/* A dataset whose route is being chosen. */
struct choice {
    struct dataset *dataset;
    struct place place;
    struct wire *storage;
    uint64_t heap; /* as in the protocol */
    /* In which the daemon itself reads elements from a file; nullptr if only libhdf5 can. */
    struct dtype *stored_type;
};

/* Takes over `stored`. */
static int interpret(const struct choice *choice, struct array *stored, struct array **out)
{
    struct element *element = choice->place.element;
    int status;
    if (element->type->is_variable)
        status = heap_array(&choice->place, choice->heap - 1, stored, out);
    else if (element->is_foreign)
        status = library_convert(&choice->place, stored, out);
    else
        status = repack_array(element, stored, out);
    array_unref(stored);
    return status;
}

static int route_contiguous(const struct choice *choice, struct array **out)
{
    const struct place *place = &choice->place;
    uint64_t offset = wire_take_at_most(choice->storage, INT64_MAX);
    uint64_t size = wire_take(choice->storage);
    TRY(wire_status(choice->storage));
    choice->dataset->stored_size = size;
    if (offset == 0 || !choice->stored_type)
        return library_array(place, nullptr, out);
    struct array *stored;
    TRY(stored_array(place->file, offset, choice->stored_type, place->rank, place->shape, &stored));
    if (stored->count > size / stored->type->size) {
        array_unref(stored);
        return fail(EIO, "it is damaged: its storage is smaller than its shape");
    }
    if (choice->stored_type == place->element->type)
        choice->dataset->direct_offset = offset;
    return interpret(choice, stored, out);
}

static int route_compact(const struct choice *choice, struct array **out)
{
    const struct place *place = &choice->place;
    struct span values = wire_take_span(choice->storage);
    if (values.size == 0 || place->file->settings->force_library_route)
        return library_array(place, nullptr, out);
    return unpack_array(values, place->element->type, place->rank, place->shape, out);
}

static int check_chunk_size(const struct place *place, const struct chunking *chunking)
{
    uint64_t size = MAX(place->element->type->size, place->element->packing.stored_size);
    for (int axis = 0; axis < place->rank; axis++)
        TRY(multiply_sizes(size, chunking->shape[axis], &size));
    if (size > MAX_CHUNK_SIZE && chunking->filter_count > 0)
        return fail(EIO,
                    "its chunks decode to more than the limit of %zu GiB; make them smaller "
                    "with h5repack",
                    MAX_CHUNK_SIZE / GIB);
    return 0;
}

static int route_chunked(const struct choice *choice, struct array **out)
{
    const struct place *place = &choice->place;
    TRY(chunking_take(choice->storage, place->rank, &choice->dataset->chunking));
    struct chunking *chunking = choice->dataset->chunking;
    TRY(wire_take_outcome(choice->storage));
    TRY(check_chunk_size(place, chunking));
    bool is_variable = place->element->type->is_variable;
    if (choice->stored_type && chunking_is_decodable(chunking) &&
        !(is_variable && chunking->fill.size > 0)) {
        struct array *stored;
        TRY(chunks_array(place, chunking, choice->stored_type, &stored));
        return interpret(choice, stored, out);
    }
    if (is_variable || chunking->filter_count == 0 || place->file->settings->force_library_route)
        return library_array(place, chunking->shape, out);
    return chunks_array(place, chunking, nullptr, out);
}

static int route_external(const struct choice *choice, struct array **out)
{
    if (!choice->stored_type)
        return fail(EIO, "slabfs cannot read this variable-length type from external storage; "
                         "bring it into the file with h5repack");
    struct array *stored;
    TRY(external_array(&choice->place, choice->storage, choice->stored_type, &stored));
    return interpret(choice, stored, out);
}

static int route_virtual(const struct choice *choice, struct array **out)
{
    return virtual_array(&choice->place, choice->storage, out);
}

static const struct {
    const char *name;
    int (*route)(const struct choice *choice, struct array **out);
} layouts[] = {
    [LAYOUT_CONTIGUOUS] = {"contiguous", route_contiguous},
    [LAYOUT_COMPACT] = {"compact", route_compact},
    [LAYOUT_CHUNKED] = {"chunked", route_chunked},
    [LAYOUT_EXTERNAL] = {"external", route_external},
    [LAYOUT_VIRTUAL] = {"virtual", route_virtual},
};

static int choose_stored_type(struct choice *choice)
{
    const struct element *element = choice->place.element;
    bool is_external = choice->dataset->layout == LAYOUT_EXTERNAL;
    if (choice->place.file->settings->force_library_route && !is_external)
        return 0;
    if (element->type->is_variable)
        return choice->heap && heap_can_read(element) ? heap_stored_type(&choice->stored_type) : 0;
    if (element->is_foreign && !is_external)
        return 0;
    return repack_stored_type(element, &choice->stored_type);
}

static int choose_route(struct choice *choice, struct array **out)
{
    TRY(wire_take_outcome(choice->storage));
    choice->heap = wire_take(choice->storage);
    TRY(choose_stored_type(choice));
    int status = layouts[choice->dataset->layout].route(choice, out);
    dtype_unref(choice->stored_type);
    return status;
}

static int note_failure(struct dataset *dataset, int status)
{
    if (status == 0 || error_is_transient(status))
        return status;
    if (!dataset->base.error)
        dataset->base.error = format_text("%s", error_text());
    return dataset->base.error ? 0 : -ENOMEM;
}

static int open_values(struct dataset *dataset, const struct contents *contents, struct wire *in)
{
    struct object *object = &dataset->base;
    struct choice choice = {.dataset = dataset,
                            .place = {object->file, object->address, contents->element,
                                      contents->rank, contents->shape},
                            .storage = in};
    TRY(note_failure(dataset, choose_route(&choice, &dataset->elements)));
    if (object->error) /* for its type and shape */
        TRY(library_array(&choice.place, nullptr, &dataset->elements));
    return array_unfold(dataset->elements, &object->array);
}

static int take_contents(struct dataset *dataset, struct wire *in)
{
    dataset->layout = wire_take_at_most(in, LAYOUT_VIRTUAL);
    TRY(wire_take_outcome(in));
    struct contents contents;
    TRY(element_take_contents(in, &contents));
    dataset->is_bitfield = contents.element->is_bitfield;
    int status = contents.is_null ? 0 : open_values(dataset, &contents, in);
    element_unref(contents.element);
    return status;
}

/* Asked for only now, since it takes a walk over the whole chunk index. */
static int add_stored_size(const struct object *object, struct properties *out)
{
    struct call call = call_begin(object->file, REQUEST_STORED_SIZE, object->address);
    int status = call_run(&call);
    if (status == 0)
        properties_add_count(out, "stored_size", wire_take(&call.reply));
    else if (!error_is_transient(status))
        properties_add_error(out, "stored_size", error_text());
    return call_end(&call, error_is_transient(status) ? status : 0);
}

static int describe(struct object *object, struct properties *out)
{
    const struct dataset *dataset = (struct dataset *)object;
    const struct chunking *chunking = dataset->chunking;
    properties_add_text(out, "layout", span_of(layouts[dataset->layout].name));
    if (chunking && dataset->elements)
        properties_add_counts(out, "chunks", chunking->shape, (size_t)dataset->elements->rank);
    else
        properties_add(out, "chunks", nullptr);
    properties_add_texts(out, "filters", chunking ? chunking->filter_names : nullptr,
                         chunking ? chunking->filter_count : 0);
    if (dataset->stored_size > 0)
        properties_add_count(out, "stored_size", dataset->stored_size);
    else
        TRY(add_stored_size(object, out));
    if (dataset->is_bitfield)
        properties_add_text(out, "stored_class", span_of("bitfield"));
    return properties_status(out);
}

static void destroy(struct object *object)
{
    struct dataset *dataset = (struct dataset *)object;
    array_unref(dataset->elements);
    chunking_unref(dataset->chunking);
}

static const struct object_ops dataset_ops = {
    .attributes = attributes_read, .describe = describe, .destroy = destroy};

int dataset_take(const struct identity *identity, struct wire *in, struct object **out)
{
    struct object *object;
    TRY(objects_new(sizeof(struct dataset), &dataset_ops, OBJECT_DATASET, identity, &object));
    struct dataset *dataset = (struct dataset *)object;
    int status = note_failure(dataset, take_contents(dataset, in));
    if (status < 0)
        object_unref(object);
    else
        *out = object;
    return status;
}

int dataset_elements(struct object *object, struct array **out)
{
    if (object->ops != &dataset_ops && !object->error)
        return fail(EIO, "it is not a dataset");
    TRY(object_array(object, out));
    *out = ((struct dataset *)object)->elements;
    return 0;
}

bool hdf5_stored_offset(const struct object *dataset, uint64_t *offset)
{
    if (dataset->ops != &dataset_ops || dataset->error)
        return false;
    *offset = ((const struct dataset *)dataset)->direct_offset;
    return *offset != 0;
}
