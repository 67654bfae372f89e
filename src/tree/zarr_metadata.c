/* zarr_metadata.c: .zarray, .zgroup, and .zmetadata, which gathers every document of a store. */
#include "tree/members.h"
#include "tree/visited.h"
#include "tree/zarr.h"
#include "view/escape.h"
#include "view/json_properties.h"
#include "view/numpy_type.h"

enum {
    MOST_LEVELS = 64,     /* bounds the recursion */
    MOST_REPEATS = 10000, /* members of groups that links show again; bounds a bomb of them */
};

int zarr_write_group(const struct node *, struct buffer *out)
{
    buffer_append_text(out, "{\"zarr_format\": 2}\n");
    return 0;
}

/* Every chunk is there, so there is no fill value, which xarray would take for a mask. */
int zarr_write_array(const struct node *node, struct buffer *out)
{
    const struct node *directory = zarr_directory_of(node);
    const struct zarr_array *state = directory->state;
    struct array *flat = nullptr;
    TRY(zarr_array_flat(directory, &flat));
    size_t start = out->size;
    buffer_append_text(out, "{\"zarr_format\": 2, \"shape\": ");
    numpy_append_shape(out, flat->rank, flat->shape, NUMPY_JSON);
    buffer_append_text(out, ", \"chunks\": ");
    numpy_append_shape(out, flat->rank, state->chunk, NUMPY_JSON);
    if (zarr_array_holds_strings(directory)) {
        buffer_append_text(out, ", \"filters\": [{\"id\": \"vlen-utf8\"}], \"dtype\": \"|O\"");
    } else {
        buffer_append_text(out, ", \"filters\": null, \"dtype\": ");
        numpy_append_descr(out, flat->type, NUMPY_JSON);
    }
    buffer_append_text(out, ", \"compressor\": null, \"fill_value\": null, \"order\": \"C\"}\n");
    return escape_json_to_ascii(out, start);
}

struct store {
    struct buffer *out;
    struct buffer key; /* of the current directory, with its slash */
    struct properties left_out;
    struct map visited;
    size_t repeats;
};

static int append_document(struct store *store, const struct node *directory, const char *name,
                           document_writer *write)
{
    size_t prefix_size = store->key.size;
    buffer_append_text(&store->key, name);
    escape_append_json(store->out, buffer_span(&store->key));
    store->key.size = prefix_size;
    buffer_append_text(store->out, ": ");
    TRY(write(directory, store->out));
    TRY(buffer_status(store->out));
    store->out->size--;
    buffer_append_text(store->out, ",\n");
    return buffer_status(&store->key);
}

static int append_directory(struct store *store, struct node *directory, int level);

/* A member that cannot be described is left out, and named with the cause. */
static int append_member(struct store *store, struct node *group, struct span name, int level)
{
    size_t prefix_size = store->key.size;
    size_t out_size = store->out->size;
    buffer_append(&store->key, name.data, name.size);
    buffer_append_byte(&store->key, '/');
    struct node *member = nullptr;
    int status = zarr_open_member(group, name, &member);
    if (status == 0)
        status = append_directory(store, member, level);
    node_unref(member);
    TRY(buffer_status(&store->key));
    if (status < 0 && status != -EFBIG && !error_is_transient(status)) {
        store->out->size = out_size;
        store->key.data[store->key.size - 1] = '\0';
        properties_add_text(&store->left_out, store->key.data, span_of(error_text()));
        status = 0;
    }
    store->key.size = prefix_size;
    return MIN(status, 0);
}

static int append_members(struct store *store, struct node *group, int level)
{
    int is_new = visited_add(&store->visited, group->object);
    TRY(is_new);
    struct listing names = {};
    int status = members_list_files(group->members, &names);
    store->repeats += is_new ? 0 : listing_count(&names);
    if (level > MOST_LEVELS || store->repeats > MOST_REPEATS)
        status = fail(EFBIG, "its groups are nested too deep, or linked too often, to consolidate; "
                             "use the .zarr of a group further down");
    for (size_t i = 0; status == 0 && i < listing_count(&names); i++) {
        status = work_check();
        if (status == 0)
            status = append_member(store, group, listing_at(&names, i)->name, level + 1);
    }
    listing_free(&names);
    return status;
}

static int append_directory(struct store *store, struct node *directory, int level)
{
    TRY(append_document(store, directory, ".zattrs", zarr_write_attributes));
    if (directory->array)
        return append_document(store, directory, ".zarray", zarr_write_array);
    TRY(append_document(store, directory, ".zgroup", zarr_write_group));
    return append_members(store, directory, level);
}

int zarr_write_store(const struct node *node, struct buffer *out)
{
    struct store store = {.out = out};
    buffer_append_text(out, "{\"zarr_consolidated_format\": 1, \"metadata\": {\n");
    int status = append_directory(&store, node->parent, 0);
    if (status == 0)
        status = buffer_status(out);
    if (status == 0) {
        out->size -= strlen(",\n");
        buffer_append_text(out, "\n}, \"left_out\": ");
        status = json_append_properties(out, &store.left_out, 0);
        buffer_append_text(out, "}\n");
    }
    visited_free(&store.visited);
    properties_free(&store.left_out);
    buffer_free(&store.key);
    return status < 0 ? status : escape_json_to_ascii(out, 0);
}
