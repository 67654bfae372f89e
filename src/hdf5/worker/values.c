/* values.c: reads elements through libhdf5, and appends them as the protocol's values. */
#include "hdf5/worker/values.h"

#include <stdckdint.h>

#include "hdf5/worker/references.h"
#include "hdf5/worker/report.h"

#define POOL_STEP (256 * KIB)
#define CONVERSION_SIZE MIB

/* Variable-length values of one read, handed out without a malloc and a free for each. */
static struct {
    struct arena arena;
    char *next;
    size_t room;
} pool;

static hid_t transfer_list;

static void *pool_allocate(size_t size, void *)
{
    report_step();
    if (size > MAX_MESSAGE_SIZE || pool.arena.size > MAX_MESSAGE_SIZE)
        return nullptr;
    size = roundup(size, sizeof(void *));
    if (size > POOL_STEP / 4)
        return arena_allocate(&pool.arena, size);
    if (size > pool.room) {
        pool.next = arena_allocate(&pool.arena, POOL_STEP);
        pool.room = pool.next ? POOL_STEP : 0;
        if (!pool.next)
            return nullptr;
    }
    pool.room -= size;
    pool.next += size;
    return pool.next - size;
}

static void pool_keep(void *, void *)
{
}

int values_start(void)
{
    transfer_list = H5Pcreate(H5P_DATASET_XFER);
    if (H5Pset_vlen_mem_manager(transfer_list, pool_allocate, nullptr, pool_keep, nullptr) < 0)
        return fail_library("cannot set up libhdf5");
    return 0;
}

static int fail_too_large(void)
{
    return fail(EIO, "the values of one read take more than the limit of %zu GiB",
                MAX_MESSAGE_SIZE / GIB);
}

static int put_elements(struct source *source, const struct type *type, const char *elements,
                        uint64_t count, struct buffer *out);

static int put_element(struct source *source, const struct type *type, const char *element,
                       struct buffer *out)
{
    const char *text = nullptr;
    hvl_t sequence;
    switch (type->delivery) {
    case DELIVERS_LONG_DOUBLE:
        buffer_append(out, element, LONG_DOUBLE_BYTES);
        buffer_repeat(out, 0, sizeof(long double) - LONG_DOUBLE_BYTES);
        return 0;
    case DELIVERS_SEQUENCE:
        memcpy(&sequence, element, sizeof sequence);
        wire_put(out, sequence.len);
        return put_elements(source, type->parts, sequence.p, sequence.len, out);
    case DELIVERS_PARTS:
        for (size_t i = 0; i < type->part_count; i++) {
            TRY(put_elements(source, &type->parts[i], element, type->repeats, out));
            element += type->parts[i].size * type->repeats;
        }
        return 0;
    case DELIVERS_STRING:
        memcpy(&text, element, sizeof text);
        break;
    default:
        TRY(reference_path(source, type->delivery, element, &text));
        report_step();
    }
    wire_put_span(out, span_of(text ? text : ""));
    return 0;
}

static int put_elements(struct source *source, const struct type *type, const char *elements,
                        uint64_t count, struct buffer *out)
{
    if (type->delivery == DELIVERS_BYTES) {
        buffer_append(out, elements, count * type->size);
        return 0;
    }
    for (uint64_t i = 0; i < count; i++) {
        TRY(put_element(source, type, elements + i * type->size, out));
        if (out->size > MAX_MESSAGE_SIZE)
            return fail_too_large();
    }
    return 0;
}

/* Zeroed, because libhdf5 leaves alone what was never written if the fill time is "never". */
static int make_room(size_t element_size, uint64_t count, char **room)
{
    if (count > MAX_MESSAGE_SIZE / element_size)
        return fail_too_large();
    report_heavy_step(count * element_size);
    *room = allocate(count + 1, element_size);
    return *room ? 0 : -ENOMEM;
}

/* Frees what libhdf5 allocated for variable-length values where it takes no transfer list. */
static void reclaim(const struct type *type, char *elements, uint64_t count)
{
    for (uint64_t i = 0; type->is_variable && i < count; i++) {
        char *element = elements + i * type->size;
        hvl_t held = {};
        if (type->delivery == DELIVERS_STRING) {
            memcpy(&held.p, element, sizeof held.p);
        } else if (type->delivery == DELIVERS_SEQUENCE) {
            memcpy(&held, element, sizeof held);
            reclaim(type->parts, held.p, held.len);
        } else {
            for (size_t k = 0; k < type->part_count; k++) {
                reclaim(&type->parts[k], element, type->repeats);
                element += type->parts[k].size * type->repeats;
            }
        }
        free(held.p);
    }
}

/* libhdf5 clears its whole conversion buffer for each read, so it is cut to fit. */
static herr_t size_conversion_buffer(hid_t dataset, const struct type *type, uint64_t count)
{
    hid_t stored = H5Dget_type(dataset);
    /* A variable-length value can take twice as much in the file as its pointer does. */
    size_t element = 2 * MAX(type->size, H5Tget_size(stored));
    library_release(stored);
    return H5Pset_buffer(transfer_list, MAX(element, MIN(count * element, CONVERSION_SIZE)),
                         nullptr, nullptr);
}

/* A destination of the selection's own shape keeps libhdf5 from mapping element by element. */
static hid_t destination_for(hid_t selection)
{
    hsize_t start[H5S_MAX_RANK];
    hsize_t stride[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    hsize_t block[H5S_MAX_RANK];
    if (selection == H5S_ALL)
        return H5S_ALL;
    if (H5Sget_regular_hyperslab(selection, start, stride, count, block) < 0)
        return H5I_INVALID_HID;
    int rank = H5Sget_simple_extent_ndims(selection);
    for (int axis = 0; axis < rank; axis++)
        count[axis] *= block[axis];
    return H5Screate_simple(rank, count, nullptr);
}

int values_of_dataset(struct source *source, hid_t dataset, const struct type *type,
                      hid_t selection, uint64_t count, struct buffer *out)
{
    char *room;
    TRY(make_room(type->size, count, &room));
    hid_t destination = destination_for(selection);
    int status;
    if (size_conversion_buffer(dataset, type, count) < 0 ||
        H5Dread(dataset, type->memory, destination, selection, transfer_list, room) < 0)
        status = pool.arena.size > MAX_MESSAGE_SIZE ? fail_too_large()
                                                    : fail_library("its data is damaged");
    else
        status = put_elements(source, type, room, count, out);
    library_release(destination);
    free(room);
    arena_free(&pool.arena);
    pool.room = 0;
    return status;
}

/* Ends a read into `room` by a call that has just returned `result`. */
static int finish_read(struct source *source, const struct type *type, char *room, uint64_t count,
                       herr_t result, struct buffer *out)
{
    int status = result < 0 ? fail_library("its value is damaged")
                            : put_elements(source, type, room, count, out);
    if (result >= 0)
        reclaim(type, room, count);
    free(room);
    return status;
}

int values_of_attribute(struct source *source, hid_t attribute, const struct type *type,
                        uint64_t count, struct buffer *out)
{
    char *room;
    TRY(make_room(type->size, count, &room));
    herr_t result = count ? H5Aread(attribute, type->memory, room) : 0;
    return finish_read(source, type, room, count, result, out);
}

int values_of_fill(struct source *source, hid_t creation, const struct type *type,
                   struct buffer *out)
{
    char *room;
    TRY(make_room(type->size, 1, &room));
    H5D_fill_value_t fill;
    herr_t result = H5Pfill_value_defined(creation, &fill);
    if (result >= 0 && fill == H5D_FILL_VALUE_USER_DEFINED)
        result = H5Pget_fill_value(creation, type->memory, room);
    return finish_read(source, type, room, 1, result, out);
}

int values_of_stored(hid_t stored_type, const struct type *type, struct span stored,
                     struct buffer *out)
{
    size_t stored_size = H5Tget_size(stored_type);
    if (type->is_variable || stored_size == 0)
        return fail(EIO, "its values cannot be converted outside the file");
    uint64_t count = stored.size / stored_size;
    size_t larger = MAX(type->size, stored_size);
    /* The second half is the background that compounds need. */
    char *room;
    TRY(make_room(larger, 2 * count, &room));
    memcpy(room, stored.data, count * stored_size);
    herr_t result =
        H5Tconvert(stored_type, type->memory, count, room, room + count * larger, H5P_DEFAULT);
    return finish_read(nullptr, type, room, count, result, out);
}

int values_put_contents(hid_t space, hid_t stored_type, struct buffer *out, struct type **type,
                        uint64_t *count)
{
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_ndims(space);
    if (rank < 0 || rank > H5S_MAX_RANK || H5Sget_simple_extent_dims(space, shape, nullptr) < 0)
        return fail(EIO, "its dataspace is damaged");
    bool is_null = H5Sget_simple_extent_type(space) == H5S_NULL;
    *count = !is_null;
    for (int axis = 0; axis < rank; axis++)
        if (ckd_mul(count, *count, shape[axis]))
            *count = UINT64_MAX;
    wire_put(out, is_null);
    library_put_shape(out, rank, shape);
    return type_translate(stored_type, out, type);
}
