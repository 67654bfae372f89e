/* hdf5_table.c: tables inside HDF5 files. */
#include "formats/hdf5_table.h"

#include "formats/keys_file.h"
#include "formats/packed.h"

static int index_dataset(const struct array *vectors, struct array *names, struct keys **out)
{
    /* Refused before any is read, since a small file can declare any number. */
    if (names->rank == 1 && vectors->rank == 2)
        TRY(table_check_key_count(names->count, vectors->shape[0]));
    return keys_from_array(names, out);
}

/* --keys names a dataset, or failing that a file. */
static int read_keys(struct object *root, const char *path, group_reader *read_group,
                     struct table_parts *parts)
{
    struct object *dataset;
    int status = hdf5_matrix_open(root, path, read_group, &dataset);
    if (status == -ENOENT) {
        status = keys_file_read_named(
            root->file, parts->vectors->rank ? parts->vectors->shape[0] : 0, &parts->keys);
        if (status == -ENOENT)
            return fail(ENOENT, "--keys %s: there is no such dataset, and no such file", path);
        return status;
    }
    if (status < 0)
        return fail_within(status, "--keys");
    status = index_dataset(parts->vectors, dataset->array, &parts->keys);
    object_unref(dataset);
    return fail_within(status, "--keys %s", path);
}

static int read_parts(struct object *stored, struct object *decoded, const char *vectors,
                      group_reader *read_group, struct table_parts *parts)
{
    const struct settings *settings = stored->file->settings;
    if (vectors) {
        parts->format = "hdf5";
        TRY(fail_within(hdf5_matrix_set_vectors(decoded, vectors, read_group, parts), "--vectors"));
    } else if (!settings->raw) {
        TRY(packed_read(stored, parts));
    }
    if (!settings->keys)
        return 0;
    if (!parts->vectors)
        return fail(EINVAL, "--keys needs --vectors PATH, to choose the matrix in an HDF5 file");
    keys_unref(parts->keys);
    parts->keys = nullptr;
    return read_keys(decoded, settings->keys, read_group, parts);
}

int hdf5_table_open(struct object *stored, struct object *decoded, const char *vectors,
                    group_reader *read_group, struct object **out)
{
    struct table_parts parts = {};
    struct table *table = nullptr;
    *out = nullptr;
    int status = read_parts(stored, decoded, vectors, read_group, &parts);
    if (status == 0 && parts.vectors)
        status = table_new(stored->file, &parts, &table);
    if (table)
        status = table_group(table, nullptr, out);
    table_unref(table);
    table_parts_free(&parts);
    return status;
}
