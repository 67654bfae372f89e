/* hdf5_matrix.c: the datasets of an HDF5 file as the parts of a table. */
#include "formats/hdf5_matrix.h"

#include "hdf5/hdf5_source.h"

int hdf5_matrix_open(struct object *root, const char *path, group_reader *read_group,
                     struct object **out)
{
    struct object *dataset, *decoded = nullptr;
    struct array *array;
    TRY(fail_within(object_open_path(root, span_of(path), &dataset), "%s", path));
    if (read_group && dataset->kind == OBJECT_GROUP) {
        int status = read_group(dataset, &decoded);
        if (status < 0 || decoded) {
            object_unref(dataset);
            dataset = decoded;
        }
        TRY(status);
    }
    int status = dataset->kind == OBJECT_DATASET ? object_array(dataset, &array)
                                                 : fail(EINVAL, "this is not a dataset");
    if (status < 0)
        object_unref(dataset);
    else
        *out = dataset;
    return fail_within(status, "%s", path);
}

struct placement hdf5_matrix_placement(const struct object *dataset)
{
    uint64_t offset;
    if (!hdf5_stored_offset(dataset, &offset))
        return (struct placement){};
    return (struct placement){dataset->file, offset};
}

int hdf5_matrix_set_vectors(struct object *root, const char *path, group_reader *read_group,
                            struct table_parts *parts)
{
    TRY(hdf5_matrix_open(root, path, read_group, &parts->dataset));
    parts->vectors = array_ref(parts->dataset->array);
    parts->placement = hdf5_matrix_placement(parts->dataset);
    return 0;
}
