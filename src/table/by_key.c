/* by_key.c: the group that holds each vector under its key. */
#include "table/by_key.h"

#include "array/basic.h"
#include "array/scan.h"

enum {
    LISTING_BATCH = 1024
};

/* The group, and each vector in it. */
struct keyed {
    struct object object;
    struct table *table;
    uint64_t row;
};

static void destroy_keyed(struct object *object)
{
    table_unref(((struct keyed *)object)->table);
}

static int describe_vector(struct object *object, struct properties *out)
{
    const struct keyed *vector = (struct keyed *)object;
    if (vector->row == KEY_UNKNOWN) {
        properties_add(out, "row", nullptr);
        properties_add_text(out, "unknown", span_of(vector->table->unknown.choice));
    } else {
        properties_add_count(out, "row", vector->row);
    }
    return properties_status(out);
}

static int slice_row(struct array *matrix, uint64_t row, struct array **out)
{
    struct selection selection = {2, {{row, 1, 1}, rows_all_columns(matrix)}};
    return array_slice(matrix, &selection, 1, out);
}

static int vector_array(struct table *table, struct span key, uint64_t row, struct array **out)
{
    if (row != KEY_UNKNOWN)
        return slice_row(table->parts.vectors, row, out);
    struct array *stand_in;
    TRY(table_pick(table, &key, &row, 1, &stand_in));
    int status = slice_row(stand_in, 0, out);
    array_unref(stand_in);
    return status;
}

static int open_vector(struct object *group, struct span key, struct object **out)
{
    static const struct object_ops ops = {.describe = describe_vector, .destroy = destroy_keyed};
    struct table *table = ((struct keyed *)group)->table;
    uint64_t row;
    size_t found;
    TRY(table_find(table, &key, 1, &row, &found));
    struct object *object;
    TRY(object_new(sizeof(struct keyed), &ops, OBJECT_DATASET, table->file, &object));
    struct keyed *vector = (struct keyed *)object;
    vector->table = table_ref(table);
    vector->row = row;
    object->style.one_line = true;
    int status = vector_array(table, key, row, &object->array);
    if (status < 0)
        object_unref(object);
    else
        *out = object;
    return status;
}

struct lister {
    struct keys *keys;
    struct listing *listing;
};

/* A key that several rows have is listed at the first. */
static int list_keys(void *context, const void *values, uint64_t first, size_t count)
{
    const struct lister *lister = context;
    const struct span *keys = values;
    uint64_t rows[LISTING_BATCH];
    bool has_duplicates = keys_parts(lister->keys).duplicates > 0;
    if (has_duplicates)
        TRY(keys_find(lister->keys, keys, count, rows));
    for (size_t i = 0; i < count; i++)
        if (!has_duplicates || rows[i] >= first + i)
            TRY(listing_add(lister->listing, keys[i], OBJECT_DATASET));
    return work_check();
}

static int list_vectors(struct object *group, struct listing *out)
{
    const struct table *table = ((struct keyed *)group)->table;
    if (table->rows > KEYS_LIMIT)
        return fail(EFBIG, "there are too many keys to list; each still opens by name");
    struct lister lister = {table->parts.keys, out};
    for (uint64_t first = 0; first < table->rows; first += LISTING_BATCH)
        TRY(scan_run(table->key_array, first, MIN(LISTING_BATCH, table->rows - first), list_keys,
                     &lister));
    return 0;
}

int by_key_group(struct table *table, struct object **out)
{
    static const struct object_ops ops = {
        .list = list_vectors, .open_member = open_vector, .destroy = destroy_keyed};
    TRY(object_new(sizeof(struct keyed), &ops, OBJECT_GROUP, table->file, out));
    (*out)->naming = NAMING_KEYED_FILES;
    ((struct keyed *)*out)->table = table_ref(table);
    return 0;
}
