/* mappings.c: passes on where external and virtual data lie, for the daemon to resolve. */
#include <limits.h>

#include "hdf5/worker/report.h"
#include "hdf5/worker/requests.h"
#include "hdf5/worker/values.h"

int mappings_put_external(hid_t creation, struct buffer *out)
{
    int count = H5Pget_external_count(creation);
    wire_put(out, (uint64_t)count);
    for (int i = 0; i < count; i++) {
        char name[PATH_MAX + 1] = "";
        off_t offset;
        hsize_t size;
        if (H5Pget_external(creation, (unsigned)i, PATH_MAX, name, &offset, &size) < 0)
            return fail_library("its list of external files is damaged");
        wire_put_text(out, name);
        wire_put(out, (uint64_t)offset);
        wire_put(out, size);
    }
    return 0;
}

static int put_regular(hid_t space, int rank, struct buffer *out)
{
    hsize_t fields[4][H5S_MAX_RANK];
    if (H5Sget_regular_hyperslab(space, fields[0], fields[1], fields[2], fields[3]) < 0)
        return fail_library("a mapping is damaged");
    for (int axis = 0; axis < rank; axis++)
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            wire_put(out, fields[i][axis]);
    return 0;
}

static int put_blocks(hid_t space, int rank, struct buffer *out)
{
    hssize_t count = H5Sget_select_hyper_nblocks(space);
    if (count < 0)
        return fail_library("a mapping is damaged");
    if ((uint64_t)count > MAX_MAPPINGS)
        return fail_too_many_mappings();
    size_t total = (size_t)count * 2 * (size_t)rank;
    hsize_t *corners = allocate(total + 1, sizeof *corners);
    if (!corners)
        return -ENOMEM;
    int status = 0;
    if (H5Sget_select_hyper_blocklist(space, 0, (hsize_t)count, corners) < 0)
        status = fail_library("a mapping is damaged");
    wire_put(out, (uint64_t)count);
    for (size_t i = 0; i < total; i++)
        wire_put(out, corners[i]);
    free(corners);
    return status;
}

/* Takes over `space`. */
static int put_region(hid_t space, struct buffer *out)
{
    H5S_sel_type selection = H5Sget_select_type(space);
    int rank = H5Sget_simple_extent_ndims(space);
    int status = 0;
    if (selection == H5S_SEL_NONE || selection == H5S_SEL_ALL) {
        wire_put(out, selection == H5S_SEL_ALL ? REGION_ALL : REGION_NONE);
        wire_put(out, 0);
    } else if (selection == H5S_SEL_HYPERSLABS && rank > 0 && rank <= H5S_MAX_RANK) {
        bool is_regular = H5Sis_regular_hyperslab(space) > 0;
        wire_put(out, is_regular ? REGION_REGULAR : REGION_BLOCKS);
        wire_put(out, (uint64_t)rank);
        status = is_regular ? put_regular(space, rank, out) : put_blocks(space, rank, out);
    } else {
        status = fail(EIO, "a mapping is damaged");
    }
    library_release(space);
    return status;
}

static int put_name(ssize_t (*get)(hid_t, size_t, char *, size_t), hid_t creation, size_t index,
                    struct buffer *out)
{
    ssize_t length = get(creation, index, nullptr, 0);
    if (length < 0)
        return fail_library("a mapping is damaged");
    char *name = allocate((size_t)length + 1, 1);
    if (!name)
        return -ENOMEM;
    get(creation, index, name, (size_t)length + 1);
    wire_put_text(out, name);
    free(name);
    return 0;
}

int mappings_put_virtual(struct source *source, hid_t creation, const struct type *type,
                         struct buffer *out)
{
    struct buffer fill = {};
    int status = values_of_fill(source, creation, type, &fill);
    wire_put_span(out, buffer_span(&fill));
    buffer_free(&fill);
    TRY(status);
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0)
        return fail_library("its mappings are damaged");
    if (count > MAX_MAPPINGS)
        return fail_too_many_mappings();
    wire_put(out, count);
    for (size_t i = 0; i < count; i++) {
        report_step();
        TRY(put_name(H5Pget_virtual_filename, creation, i, out));
        TRY(put_name(H5Pget_virtual_dsetname, creation, i, out));
        TRY(put_region(H5Pget_virtual_vspace(creation, i), out));
        TRY(put_region(H5Pget_virtual_srcspace(creation, i), out));
    }
    return 0;
}
