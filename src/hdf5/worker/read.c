/* read.c: answers the requests for a dataset's values and for the places of its chunks. */
#include "hdf5/worker/driver.h"
#include "hdf5/worker/filters.h"
#include "hdf5/worker/report.h"
#include "hdf5/worker/requests.h"
#include "hdf5/worker/values.h"

#define MOST_BAND_BYTES (32 * MIB)

enum {
    CACHE_SLOTS = 8191 /* a prime, as libhdf5 advises */
};

/* How a dataset is cut into chunks. */
struct grid {
    int rank; /* 0 if it is not */
    bool is_filtered;
    hsize_t chunk[H5S_MAX_RANK];
    hsize_t counts[H5S_MAX_RANK];
};

static int find_grid(hid_t dataset, struct grid *grid)
{
    hid_t creation = H5Dget_create_plist(dataset);
    if (creation < 0)
        return fail_library("its layout is damaged");
    H5D_layout_t layout = H5Pget_layout(creation);
    bool lies_elsewhere = layout == H5D_VIRTUAL || H5Pget_external_count(creation) != 0;
    grid->rank = layout == H5D_CHUNKED ? H5Pget_chunk(creation, H5S_MAX_RANK, grid->chunk) : 0;
    grid->is_filtered = H5Pget_nfilters(creation) > 0;
    library_release(creation);
    /* libhdf5 would open those files unconfined. */
    if (lies_elsewhere)
        return fail(EIO, "its data lies in other files");
    if (grid->rank == 0)
        return 0;
    hid_t space = H5Dget_space(dataset);
    bool is_sound = grid->rank > 0 && H5Sget_simple_extent_ndims(space) == grid->rank &&
                    H5Sget_simple_extent_dims(space, grid->counts, nullptr) >= 0;
    library_release(space);
    for (int axis = 0; is_sound && axis < grid->rank; axis++) {
        is_sound = grid->chunk[axis] > 0;
        if (is_sound)
            grid->counts[axis] = MAX(divide_up(grid->counts[axis], grid->chunk[axis]), 1);
    }
    return is_sound ? 0 : fail(EIO, "its chunk shape is damaged");
}

int answer_stored_size(struct request request)
{
    struct kept *dataset;
    TRY(source_keep(request.source, request.address, &dataset));
    hsize_t size = H5Dget_storage_size(dataset->object);
    if (size == 0 && H5Eget_num(H5E_DEFAULT) > 0)
        return fail_library("its chunk index is damaged");
    wire_put(request.out, size);
    return 0;
}

/* This walks the whole index, so it is asked only once a lookup has failed. */
static bool has_no_chunks(hid_t dataset)
{
    H5D_space_status_t status;
    return H5Dget_space_status(dataset, &status) >= 0 && status == H5D_SPACE_STATUS_NOT_ALLOCATED;
}

int answer_locate(struct request request)
{
    uint64_t first = wire_take(request.arguments);
    uint64_t count = wire_take(request.arguments);
    struct kept *dataset;
    struct grid grid;
    TRY(source_keep(request.source, request.address, &dataset));
    TRY(find_grid(dataset->object, &grid));
    uint64_t total = 1;
    for (int axis = 0; axis < grid.rank; axis++)
        TRY(multiply_sizes(total, grid.counts[axis], &total));
    bool is_empty = false;
    for (uint64_t i = 0; i < count && first + i < total; i++) {
        hsize_t corner[H5S_MAX_RANK] = {};
        uint64_t index = first + i;
        for (int axis = grid.rank - 1; axis >= 0; axis--) {
            corner[axis] = index % grid.counts[axis] * grid.chunk[axis];
            index /= grid.counts[axis];
        }
        struct chunk_place place = {.state = CHUNK_UNWRITTEN};
        if (!is_empty)
            place = driver_locate(dataset->object, corner);
        if (i == 0 && place.state == CHUNK_DAMAGED && has_no_chunks(dataset->object)) {
            is_empty = true;
            place.state = CHUNK_UNWRITTEN;
        }
        buffer_append(request.out, &place, sizeof place);
        report_step();
    }
    return 0;
}

/* Reopens a filtered dataset with a chunk cache for a band of chunks, or at least for one, so that
 * consecutive requests do not decode the same chunks again. */
static int enlarge_cache(struct kept *dataset, const struct grid *grid, size_t element_size)
{
    uint64_t chunk = element_size;
    for (int axis = 0; axis < grid->rank; axis++)
        TRY(multiply_sizes(chunk, grid->chunk[axis], &chunk));
    uint64_t band = MIN(chunk, MOST_BAND_BYTES);
    for (int axis = 1; axis < grid->rank; axis++)
        band = MIN(band * MIN(grid->counts[axis], MOST_BAND_BYTES), MOST_BAND_BYTES);
    dataset->chunk_size = chunk;
    dataset->cache_size = MAX(chunk, band);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, dataset->cache_size, H5D_CHUNK_CACHE_W0_DEFAULT);
    source_close_object(dataset->object);
    int status = source_open_object(dataset->source, dataset->address, access, &dataset->object);
    library_release(access);
    return status;
}

static int prepare_reading(struct kept *dataset)
{
    struct grid grid;
    TRY(find_grid(dataset->object, &grid));
    hid_t stored = H5Dget_type(dataset->object);
    size_t stored_size = H5Tget_size(stored);
    int status = type_translate(stored, nullptr, &dataset->type);
    library_release(stored);
    TRY(status);
    if (grid.rank == 0 || !grid.is_filtered)
        return 0;
    /* A variable-length value can take twice as much in the file as its pointer does. */
    return enlarge_cache(dataset, &grid,
                         dataset->type->is_variable ? 2 * stored_size : stored_size);
}

static int read_selection(struct request request, struct kept *dataset)
{
    hsize_t start[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    hsize_t step[H5S_MAX_RANK];
    int rank = (int)wire_take_at_most(request.arguments, H5S_MAX_RANK);
    uint64_t total = 1;
    for (int axis = 0; axis < rank; axis++) {
        start[axis] = wire_take(request.arguments);
        count[axis] = wire_take(request.arguments);
        step[axis] = wire_take(request.arguments);
        total *= count[axis];
    }
    hid_t space = H5Dget_space(dataset->object);
    int status;
    if (H5Sget_simple_extent_ndims(space) != rank ||
        (rank > 0 && H5Sselect_hyperslab(space, H5S_SELECT_SET, start, step, count, nullptr) < 0))
        status = fail(EIO, "its dataspace is damaged");
    else
        status = values_of_dataset(request.source, dataset->object, dataset->type,
                                   rank > 0 ? space : H5S_ALL, total, request.out);
    library_release(space);
    return status;
}

int answer_read(struct request request)
{
    struct kept *dataset;
    TRY(source_keep(request.source, request.address, &dataset));
    int status = dataset->type ? 0 : prepare_reading(dataset);
    if (status < 0) {
        source_drop(dataset);
        return status;
    }
    report_heavy_step(dataset->chunk_size);
    status = read_selection(request, dataset);
    if (status < 0) {
        /* If a filter is missing, that is the better explanation. */
        hid_t creation = H5Dget_create_plist(dataset->object);
        filters_check(creation);
        library_release(creation);
    }
    return status;
}

int answer_convert(struct request request)
{
    struct kept *dataset;
    TRY(source_keep(request.source, request.address, &dataset));
    hid_t stored = H5Dget_type(dataset->object);
    struct type *type;
    int status = type_translate(stored, nullptr, &type);
    if (status == 0)
        status = values_of_stored(stored, type, wire_take_span(request.arguments), request.out);
    type_free(type);
    library_release(stored);
    return status;
}
