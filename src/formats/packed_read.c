/* packed_read.c: opens a packed file, in constant time. */
#include "formats/packed.h"

#include "formats/hdf5_matrix.h"
#include "table/key_index.h"

enum index_part {
    KEY_BYTES,
    KEY_OFFSETS,
    BLOCKS,
    INDEX_PARTS
};

static const struct {
    const char *path;
    size_t item_size;
} index_parts[INDEX_PARTS] = {
    [KEY_BYTES] = {PACKED_KEY_BYTES, 1},
    [KEY_OFFSETS] = {PACKED_KEY_OFFSETS, sizeof(uint64_t)},
    [BLOCKS] = {PACKED_BLOCKS, sizeof(uint64_t)},
};

static int fail_attribute(const char *name)
{
    return fail(EINVAL, "the attribute %s of this packed file is missing or damaged", name);
}

static int get_count(const struct properties *attributes, const char *name, unsigned *out)
{
    double value;
    if (!properties_get_real(attributes, name, &value) || !(value >= 0 && value <= UINT32_MAX) ||
        value != (unsigned)value)
        return fail_attribute(name);
    *out = (unsigned)value;
    return 0;
}

static size_t size_of(const struct object *dataset)
{
    return dataset->array->count * dataset->array->type->size;
}

/* Returns 1 and the part's bytes if it lies in the mapping of `file`, else 0 or a failure. */
static int map_part(struct file *file, const struct object *dataset, struct span *out)
{
    struct placement placement = hdf5_matrix_placement(dataset);
    uint64_t file_size = file->stat.st_size;
    *out = (struct span){"", size_of(dataset)};
    if (out->size == 0)
        return 1;
    if (placement.file != file)
        return 0;
    if (placement.offset > file_size || out->size > file_size - placement.offset)
        return fail(EIO, "the index of the keys lies past the end of the file");
    TRY(file_map(file, &out->data));
    out->data += placement.offset;
    return 1;
}

static int append_values(const struct object *dataset, struct buffer *out)
{
    struct arena arena = {};
    void *values;
    int status = array_load(dataset->array, &arena, &values);
    if (status == 0)
        buffer_append(out, values, size_of(dataset));
    arena_free(&arena);
    return status;
}

/* For a file whose index another program has chunked or compressed. */
static int rebuild_index(struct object *const *datasets, struct keys **out)
{
    struct key_list list = {};
    int status = append_values(datasets[KEY_BYTES], &list.bytes);
    if (status == 0)
        status = append_values(datasets[KEY_OFFSETS], &list.offsets);
    if (status == 0)
        status = keys_build(&list, out);
    key_list_free(&list);
    return status;
}

static int use_index(struct file *file, struct object *const *datasets, struct keys **out)
{
    struct span spans[INDEX_PARTS];
    bool is_mapped = true;
    for (size_t i = 0; i < INDEX_PARTS; i++) {
        const struct dtype *type = datasets[i]->array->type;
        if (type->kind != DTYPE_UINT || type->size != index_parts[i].item_size)
            return fail(EINVAL, "%s does not have the type that a packed file gives it",
                        index_parts[i].path);
        int mapped = map_part(file, datasets[i], &spans[i]);
        TRY(mapped);
        is_mapped = is_mapped && mapped;
    }
    if (!is_mapped)
        return rebuild_index(datasets, out);
    struct key_parts parts = {
        .bytes = spans[KEY_BYTES], .offsets = spans[KEY_OFFSETS], .slots = spans[BLOCKS]};
    return keys_mapped(file, parts, out);
}

static int read_keys(struct object *root, const struct properties *attributes, struct keys **out)
{
    struct span hash;
    if (!properties_get_text(attributes, PACKED_HASH_ATTRIBUTE, &hash))
        return fail_attribute(PACKED_HASH_ATTRIBUTE);
    if (span_is(hash, PACKED_NO_HASH))
        return 0;
    if (!span_is(hash, KEY_INDEX_HASH))
        return fail(ENOTSUP, "the keys are indexed by \"%.*s\", a hash that this slabfs lacks",
                    SPAN_ARGS(hash));
    struct object *datasets[INDEX_PARTS] = {};
    int status = 0;
    for (size_t i = 0; status == 0 && i < INDEX_PARTS; i++)
        status = hdf5_matrix_open(root, index_parts[i].path, nullptr, &datasets[i]);
    if (status == 0)
        status = use_index(root->file, datasets, out);
    for (size_t i = 0; i < INDEX_PARTS; i++)
        object_unref(datasets[i]);
    return status;
}

static int read_subwords(struct object *root, const struct properties *attributes,
                         struct subwords *out)
{
    if (!properties_find(attributes, PACKED_SHORTEST_ATTRIBUTE) &&
        !properties_find(attributes, PACKED_LONGEST_ATTRIBUTE))
        return 0;
    TRY(get_count(attributes, PACKED_SHORTEST_ATTRIBUTE, &out->shortest));
    TRY(get_count(attributes, PACKED_LONGEST_ATTRIBUTE, &out->longest));
    struct object *dataset;
    TRY(hdf5_matrix_open(root, PACKED_SUBWORDS, nullptr, &dataset));
    out->ngrams = array_ref(dataset->array);
    out->placement = hdf5_matrix_placement(dataset);
    object_unref(dataset);
    return 0;
}

static int read_unknown(const struct properties *attributes, char **out)
{
    struct span choice;
    if (!properties_find(attributes, PACKED_UNKNOWN_ATTRIBUTE))
        return 0;
    if (!properties_get_text(attributes, PACKED_UNKNOWN_ATTRIBUTE, &choice))
        return fail_attribute(PACKED_UNKNOWN_ATTRIBUTE);
    *out = copy_text(choice.data, choice.size);
    return *out ? 0 : -ENOMEM;
}

static int read_table(struct object *root, const struct properties *attributes,
                      struct table_parts *parts)
{
    unsigned version;
    TRY(get_count(attributes, PACKED_VERSION_ATTRIBUTE, &version));
    if (version == 0)
        return fail_attribute(PACKED_VERSION_ATTRIBUTE);
    if (version > PACKED_VERSION)
        return fail(ENOTSUP,
                    "this packed file has version %u, and this slabfs reads up to version %d; "
                    "upgrade slabfs, or see the file's datasets with --raw",
                    version, PACKED_VERSION);
    parts->format = "packed";
    TRY(hdf5_matrix_set_vectors(root, PACKED_VECTORS, nullptr, parts));
    TRY(read_keys(root, attributes, &parts->keys));
    TRY(read_subwords(root, attributes, &parts->subwords));
    return read_unknown(attributes, &parts->unknown);
}

int packed_read(struct object *root, struct table_parts *parts)
{
    struct properties attributes = {};
    int status = object_attributes(root, &attributes);
    if (status == 0 && properties_find(&attributes, PACKED_VERSION_ATTRIBUTE))
        status = read_table(root, &attributes, parts);
    else if (!error_is_transient(status))
        status = 0; /* Damaged attributes must not keep an ordinary file from opening. */
    properties_free(&attributes);
    return status;
}
