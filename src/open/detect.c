/* detect.c: finds out what a regular file holds, and hands it to its reader. */
#include "open/detect.h"

#include "convention/convention.h"
#include "formats/formats.h"
#include "formats/hdf5_table.h"
#include "hdf5/hdf5_source.h"
#include "open/archive_tables.h"
#include "open/unpack.h"

static int decode(struct object *stored, struct object **out)
{
    if (!stored->file->settings->raw)
        return convention_apply(stored, out);
    *out = object_ref(stored);
    return 0;
}

int detect_open_hdf5(struct file *file, struct object **out)
{
    struct object *stored;
    TRY(hdf5_open(file, &stored));
    int status = decode(stored, out);
    object_unref(stored);
    return status;
}

static int open_hdf5_or_its_table(struct file *file, const char *vectors, struct object **out)
{
    struct object *stored, *decoded = nullptr, *table = nullptr;
    TRY(hdf5_open(file, &stored));
    int status = decode(stored, &decoded);
    if (status >= 0)
        status = hdf5_table_open(stored, decoded, vectors, convention_group_array, &table);
    if (status >= 0)
        *out = table ? table : object_ref(decoded);
    object_unref(decoded);
    object_unref(stored);
    return status;
}

int detect_is_hdf5(struct file *file)
{
    int has_signature = hdf5_detect(file);
    if (has_signature <= 0)
        return has_signature;
    /* The header of a tar archive's first member would pass for a user block. */
    enum container_kind kind;
    TRY(container_detect(file, &kind));
    return kind != CONTAINER_TAR;
}

int detect_open_layer(const struct layer *layer, struct object **out)
{
    int is_hdf5 = detect_is_hdf5(layer->content);
    TRY(is_hdf5);
    if (is_hdf5)
        return open_hdf5_or_its_table(layer->content, layer->vectors, out);

    enum container_kind kind;
    TRY(container_detect(layer->content, &kind));
    if (kind == CONTAINER_NONE)
        return formats_open(layer->origin, layer->content, layer->name, layer->directory,
                            layer->vectors, out);
    if (container_is_archive(kind))
        return archive_tables_open(layer, kind, out);
    return unpack_open_compressed(layer, kind, out);
}

int detect_open(struct file *file, const char *path, struct object **out)
{
    const char *slash = strrchr(path, '/'), *name = basename(file->path);
    /* Stores such as Hugging Face's and DVC's name a file by its hash, and link to it. */
    if (!strchr(name, '.'))
        name = slash + 1;
    char *directory = copy_text(path, MAX((size_t)(slash - path), 1));
    if (!directory)
        return -ENOMEM;
    struct layer layer = {file, file, name, directory, "unpacked", 0, file->settings->vectors};
    int status = detect_open_layer(&layer, out);
    free(directory);
    return status;
}
