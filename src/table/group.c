/* group.c: the group that shows a table. */
#include <stdio.h>

#include "table/by_key.h"
#include "table/search.h"
#include "table/table.h"

struct group {
    struct object object;
    struct table *table;
    struct object *beside;
};

static int open_vectors(struct table *table, struct object **out)
{
    if (!table->parts.dataset)
        return object_of_array(OBJECT_DATASET, table->file, table->parts.vectors, out);
    *out = object_ref(table->parts.dataset);
    return 0;
}

static int open_keys(struct table *table, struct object **out)
{
    return object_of_array(OBJECT_DATASET, table->file, table->key_array, out);
}

static const struct own_member {
    const char *name;
    enum object_kind kind;
    int (*open)(struct table *table, struct object **out);
} own_members[] = {
    {"vectors", OBJECT_DATASET, open_vectors},
    {"keys", OBJECT_DATASET, open_keys},
    {"by-key", OBJECT_GROUP, by_key_group},
    {"nearest", OBJECT_GROUP, search_nearest_group},
    {"analogy", OBJECT_GROUP, search_analogy_group},
};

static const struct own_member *find_own_member(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(own_members); i++)
        if (span_is(name, own_members[i].name))
            return &own_members[i];
    return nullptr;
}

static int list_group(struct object *object, struct listing *out)
{
    const struct group *group = (struct group *)object;
    for (size_t i = 0; i < COUNT_OF(own_members); i++)
        TRY(listing_add(out, span_of(own_members[i].name), own_members[i].kind));
    if (!group->beside)
        return 0;
    struct listing others = {};
    int status = object_list(group->beside, &others);
    for (size_t i = 0; status == 0 && i < listing_count(&others); i++) {
        const struct member *other = listing_at(&others, i);
        if (!find_own_member(other->name))
            status = listing_add(out, other->name, other->kind);
    }
    listing_free(&others);
    return status;
}

static int open_member(struct object *object, struct span name, struct object **out)
{
    const struct group *group = (struct group *)object;
    const struct own_member *own = find_own_member(name);
    if (own)
        return own->open(group->table, out);
    if (group->beside)
        return object_open_member(group->beside, name, out);
    return fail(ENOENT, "a table has no member \"%.*s\"", SPAN_ARGS(name));
}

static int group_attributes(struct object *object, struct properties *out)
{
    const struct group *group = (struct group *)object;
    return group->beside ? object_attributes(group->beside, out) : 0;
}

static void add_type_name(struct properties *out, const struct dtype *type)
{
    static const char *const kinds[] = {[DTYPE_INT] = "int",
                                        [DTYPE_UINT] = "uint",
                                        [DTYPE_FLOAT] = "float",
                                        [DTYPE_BFLOAT] = "bfloat"};
    char name[32];
    (void)snprintf(name, sizeof name, "%s%zu", kinds[type->kind], type->size * 8);
    properties_add_text(out, "dtype", span_of(name));
}

static int add_warnings(struct properties *out, const struct table *table)
{
    struct buffer lines = {};
    struct span line;
    for (size_t position = 0; table_next_warning(table, &position, &line);)
        buffer_append(&lines, &line, sizeof line);
    properties_add_texts(out, "warnings", (const struct span *)lines.data,
                         lines.size / sizeof(struct span));
    int status = buffer_status(&lines);
    buffer_free(&lines);
    return status;
}

static int describe_group(struct object *object, struct properties *out)
{
    const struct table *table = ((struct group *)object)->table;
    properties_add_text(out, "format", span_of(table->parts.format));
    properties_add_count(out, "rows", table->rows);
    properties_add_count(out, "dimensions", table->dimensions);
    add_type_name(out, table->parts.vectors->type);
    properties_add_count(out, "duplicates", keys_parts(table->parts.keys).duplicates);
    properties_add_text(out, "unknown", span_of(table->unknown.choice));
    TRY(add_warnings(out, table));
    return properties_status(out);
}

static void destroy_group(struct object *object)
{
    struct group *group = (struct group *)object;
    object_unref(group->beside);
    table_unref(group->table);
}

static const struct object_ops group_ops = {.list = list_group,
                                            .open_member = open_member,
                                            .attributes = group_attributes,
                                            .describe = describe_group,
                                            .destroy = destroy_group};

int table_group(struct table *table, struct object *beside, struct object **out)
{
    TRY(object_new(sizeof(struct group), &group_ops, OBJECT_GROUP, table->file, out));
    struct group *group = (struct group *)*out;
    group->table = table_ref(table);
    group->beside = beside ? object_ref(beside) : nullptr;
    group->object.is_root = true;
    group->object.has_attributes = beside && beside->has_attributes;
    return 0;
}

struct table *table_of_group(struct object *object)
{
    return object->ops == &group_ops ? ((struct group *)object)->table : nullptr;
}
