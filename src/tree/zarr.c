/* zarr.c: the groups of a Zarr store. */
#include "tree/zarr.h"

#include "tree/members.h"
#include "tree/name.h"
#include "tree/visited.h"

static const struct zarr_document group_documents[] = {{".zattrs", zarr_write_attributes},
                                                       {".zgroup", zarr_write_group},
                                                       {".zmetadata", zarr_write_store},
                                                       {}};

int zarr_lookup_document(const struct zarr_document *documents, struct node *directory,
                         struct span name, struct node **out)
{
    for (; documents->name; documents++)
        if (span_is(name, documents->name))
            return document_new(directory, name, directory->object, documents->write, out);
    return NODE_ABSENT;
}

int zarr_list_documents(const struct zarr_document *documents, struct listing *out)
{
    for (; documents->name; documents++)
        TRY(listing_add(out, span_of(documents->name), OBJECT_FILE));
    return 0;
}

static bool is_reserved(struct span name)
{
    for (const struct zarr_document *document = group_documents; document->name; document++)
        if (span_is(name, document->name))
            return true;
    return span_is(name, ".zarray");
}

static int lookup(struct node *directory, struct span name, struct node **out)
{
    if (is_reserved(name))
        return zarr_lookup_document(group_documents, directory, name, out);
    return zarr_open_member(directory, name, out);
}

static int list_member(struct node *directory, struct span name, struct listing *out)
{
    struct node *member = nullptr;
    int status = zarr_open_member(directory, name, &member);
    if (status != 0)
        return error_is_transient(status) ? status : 0;
    node_unref(member);
    return listing_add(out, name, OBJECT_GROUP);
}

static int list(struct node *directory, struct listing *out)
{
    TRY(zarr_list_documents(group_documents, out));
    struct listing names = {};
    int status = members_list_files(directory->members, &names);
    for (size_t i = 0; status == 0 && i < listing_count(&names); i++) {
        status = work_check();
        if (status == 0)
            status = list_member(directory, listing_at(&names, i)->name, out);
    }
    listing_free(&names);
    return status;
}

static const struct node_ops group_ops = {.type = S_IFDIR, .lookup = lookup, .list = list};

static int open_subgroup(struct node *directory, struct span name, struct object *group,
                         struct node **out)
{
    if (group->naming != NAMING_PLAIN)
        return fail(ENOENT, "a directory of keys is no Zarr group");
    if (visited_find_ancestor(directory, group))
        return fail(ENOENT, "a Zarr group cannot contain itself");
    struct node *node = nullptr;
    TRY(node_new(&group_ops, directory, name, group, &node));
    return node_finish(node, members_new(group, nullptr, &node->members), out);
}

int zarr_open_member(struct node *group, struct span name, struct node **out)
{
    if (is_reserved(name))
        return fail(ENOENT, "Zarr reserves this name");
    if (memchr(name.data, '\\', name.size))
        return fail(ENOENT, "Zarr takes a backslash for a slash");
    struct object *member = nullptr;
    int status = members_open_file(group->members, name, &member);
    if (status != 0)
        return status;
    struct object *target = nullptr;
    status = object_follow(member, &target);
    object_unref(member);
    if (status < 0)
        return error_is_transient(status) ? status : -ENOENT;
    status = target->kind == OBJECT_GROUP ? open_subgroup(group, name, target, out)
                                          : zarr_array_open(group, name, target, out);
    object_unref(target);
    return status;
}

int zarr_open(struct node *directory, struct span name, struct node **out)
{
    if (is_mirrored(directory->object))
        return fail(ENOENT, "a directory is no Zarr store; use the .zarr of a file in it");
    TRY(node_new(&group_ops, directory, name, directory->object, out));
    (*out)->stem_size = 0;
    (*out)->members = members_ref(directory->members);
    return 0;
}
