/* storage.c: describes a dataset, and where its values lie. */
#include "hdf5/worker/driver.h"
#include "hdf5/worker/filters.h"
#include "hdf5/worker/requests.h"
#include "hdf5/worker/values.h"

enum {
    MOST_INLINE_BYTES = 512 /* of compact values, which the daemon keeps with the object */
};

struct dataset {
    struct source *source;
    hid_t object;
    hid_t creation; /* invalid for plain contiguous data */
    hid_t stored_type;
    haddr_t offset;
    uint64_t stored_size; /* of contiguous or compact data */
    struct type *type;
    uint64_t count;
};

/* Copying the creation list is a large part of the cost of a description, so it is put off. */
static enum layout find_layout(struct dataset *dataset)
{
    /* Without storage in this file the offset may be the undefined address plus the user block,
     * which wraps around to one short of a multiple of the smallest user block. */
    dataset->offset = H5Dget_offset(dataset->object);
    if (dataset->offset % SMALLEST_USER_BLOCK != SMALLEST_USER_BLOCK - 1)
        return LAYOUT_CONTIGUOUS;
    dataset->creation = H5Dget_create_plist(dataset->object);
    if (H5Pget_external_count(dataset->creation) > 0)
        return LAYOUT_EXTERNAL;
    switch (H5Pget_layout(dataset->creation)) {
    case H5D_COMPACT:
        return LAYOUT_COMPACT;
    case H5D_CHUNKED:
        return LAYOUT_CHUNKED;
    case H5D_VIRTUAL:
        return LAYOUT_VIRTUAL;
    default:
        return LAYOUT_CONTIGUOUS;
    }
}

/* libhdf5 would read on past the storage, into whatever follows it. */
static int check_stored_size(const struct dataset *dataset)
{
    size_t element_size = dataset->type->is_variable ? 1 : H5Tget_size(dataset->stored_type);
    if (dataset->stored_size / element_size < dataset->count)
        return fail(EIO, "it is damaged: its storage is smaller than its shape");
    return 0;
}

static int put_contiguous(const struct dataset *dataset, struct buffer *out)
{
    bool is_allocated = dataset->offset != HADDR_UNDEF && dataset->stored_size > 0;
    if (is_allocated)
        TRY(check_stored_size(dataset));
    wire_put(out, is_allocated ? dataset->offset : 0);
    wire_put(out, dataset->stored_size);
    return 0;
}

static int put_compact(const struct dataset *dataset, struct buffer *out)
{
    TRY(check_stored_size(dataset));
    const struct type *type = dataset->type;
    struct buffer values = {};
    int status = 0;
    if (!type->is_variable && dataset->count > 0 &&
        dataset->count <= MOST_INLINE_BYTES / type->size)
        status = values_of_dataset(dataset->source, dataset->object, type, H5S_ALL, dataset->count,
                                   &values);
    wire_put_span(out, buffer_span(&values));
    buffer_free(&values);
    return status;
}

/* Empty for zeros, which is also what h5py shows if the fill time is "never". Where only libhdf5
 * knows the stored form, one byte says that the value is something else. */
static int put_stored_fill(const struct dataset *dataset, struct buffer *out)
{
    H5D_fill_value_t fill;
    H5D_fill_time_t time;
    if (H5Pfill_value_defined(dataset->creation, &fill) < 0 ||
        H5Pget_fill_time(dataset->creation, &time) < 0)
        return fail_library("its fill value is damaged");
    bool is_zero = fill != H5D_FILL_VALUE_USER_DEFINED || time == H5D_FILL_TIME_NEVER;
    if (is_zero || dataset->type->is_foreign) {
        wire_put_span(out, span_of(is_zero ? "" : "?"));
        return 0;
    }
    size_t size = H5Tget_size(dataset->stored_type);
    wire_put(out, size);
    char *room = buffer_reserve(out, size);
    if (!room)
        return -ENOMEM;
    memset(room, 0, size);
    if (H5Pget_fill_value(dataset->creation, dataset->stored_type, room) < 0)
        return fail_library("its fill value is damaged");
    out->size += size;
    return 0;
}

static int put_chunked(const struct dataset *dataset, struct buffer *out)
{
    hsize_t shape[H5S_MAX_RANK];
    unsigned options;
    int rank = H5Pget_chunk(dataset->creation, H5S_MAX_RANK, shape);
    if (rank < 0 || rank > H5S_MAX_RANK || H5Pget_chunk_opts(dataset->creation, &options) < 0)
        return fail_library("its chunk shape is damaged");
    library_put_shape(out, rank, shape);
    wire_put(out, (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0);
    TRY(put_stored_fill(dataset, out));
    TRY(filters_put(dataset->creation, out));

    /* A writer that lacked an optional filter skipped it, and then so can we. */
    static const hsize_t origin[H5S_MAX_RANK];
    size_t mark = wire_begin_outcome(out);
    int status = dataset->count > 0 ? filters_check(dataset->creation) : 0;
    if (status < 0 && driver_locate(dataset->object, origin).skipped_filters == 0)
        wire_settle_outcome(out, mark, status);
    return 0;
}

static int put_storage(const struct dataset *dataset, enum layout layout, struct buffer *out)
{
    uint64_t base = 0;
    bool has_heap = dataset->type->is_variable && source_base(dataset->source, &base);
    wire_put(out, has_heap ? 1 + base : 0);
    switch (layout) {
    case LAYOUT_COMPACT:
        return put_compact(dataset, out);
    case LAYOUT_CHUNKED:
        return put_chunked(dataset, out);
    case LAYOUT_EXTERNAL:
        return mappings_put_external(dataset->creation, out);
    case LAYOUT_VIRTUAL:
        return mappings_put_virtual(dataset->source, dataset->creation, dataset->type, out);
    default:
        return put_contiguous(dataset, out);
    }
}

/* H5Dget_space would look for the sources of a virtual dataset, and shrink it for want of them.
 * Each of its mappings carries the extent as stored. */
static hid_t get_space(const struct dataset *dataset, enum layout layout)
{
    size_t mappings = 0;
    if (layout == LAYOUT_VIRTUAL && H5Pget_virtual_count(dataset->creation, &mappings) >= 0 &&
        mappings > 0)
        return H5Pget_virtual_vspace(dataset->creation, 0);
    return H5Dget_space(dataset->object);
}

void storage_put_dataset(struct source *source, hid_t object, struct buffer *out)
{
    struct dataset dataset = {.source = source, .object = object, .creation = H5I_INVALID_HID};
    enum layout layout = find_layout(&dataset);
    if (layout == LAYOUT_CONTIGUOUS || layout == LAYOUT_COMPACT)
        dataset.stored_size = H5Dget_storage_size(object);
    wire_put(out, layout);
    hid_t space = get_space(&dataset, layout);
    dataset.stored_type = H5Dget_type(object);
    size_t mark = wire_begin_outcome(out);
    int status =
        values_put_contents(space, dataset.stored_type, out, &dataset.type, &dataset.count);
    if (status == 0) {
        mark = wire_begin_outcome(out);
        status = put_storage(&dataset, layout, out);
    }
    wire_settle_outcome(out, mark, status);
    type_free(dataset.type);
    library_release(dataset.stored_type);
    library_release(space);
    library_release(dataset.creation);
}
