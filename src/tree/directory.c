/* directory.c: the grammar of a name in a group's directory. */
#include "tree/directory.h"

#include "open/open.h"
#include "tree/dataset.h"
#include "tree/documents.h"
#include "tree/members.h"
#include "tree/slice.h"
#include "tree/zarr.h"

#define CONTROL_NAME ".slabfs"

static int lookup(struct node *directory, struct span name, struct node **out);

static const struct node_ops directory_ops = {
    .type = S_IFDIR, .lookup = lookup, .list = directory_list, .shows_attributes = true};

static int open_group(struct node *directory, struct span name, struct object *group,
                      struct node **out)
{
    struct node *node = nullptr;
    TRY(node_new(&directory_ops, directory, name, group, &node));
    node->view = directory ? directory->view : nullptr;
    struct members *above = directory ? directory->members : nullptr;
    return node_finish(node, members_new(group, above, &node->members), out);
}

static int open_view_directory(struct node *directory, struct span name, const struct view *view,
                               struct node **out)
{
    TRY(node_new(&directory_ops, directory, name, directory->object, out));
    (*out)->stem_size = 0;
    (*out)->view = view;
    (*out)->members = members_ref(directory->members);
    return 0;
}

static int open_followed(struct node *directory, struct span name, struct object *object,
                         struct node **out)
{
    if (object->kind != OBJECT_GROUP) {
        struct dataset_name bare = {.whole = name, .suffix.stem = name};
        return dataset_open(directory, &bare, object, out);
    }
    int status = link_open_ancestor(directory, name, object, out);
    return status == NODE_ABSENT ? open_group(directory, name, object, out) : status;
}

static int open_member(struct node *directory, struct span name, struct object *member,
                       struct node **out)
{
    if (member->kind != OBJECT_LINK)
        return open_followed(directory, name, member, out);
    struct object *followed = nullptr;
    int status = link_open(directory, name, member, &followed, out);
    if (status == 1)
        status = open_followed(directory, name, followed, out);
    object_unref(followed);
    return status;
}

static int lookup_real(struct node *directory, struct span name, struct node **out)
{
    struct object *member = nullptr;
    int status = members_open_file(directory->members, name, &member);
    if (status != 0)
        return status;
    status = open_member(directory, name, member, out);
    object_unref(member);
    return status;
}

/* A committed type has no views or slices, but it may have attributes. */
static int open_type_info(struct node *directory, const struct dataset_name *name,
                          struct object *type, struct node **out)
{
    if (!name->suffix.is_info || name->clauses.data || is_mirrored(directory->object))
        return NODE_ABSENT;
    TRY(document_new(directory, name->whole, type, info_write_object, out));
    (*out)->stem_size = name->suffix.stem.size;
    return 0;
}

static int open_derived(struct node *directory, struct dataset_name name, struct object *member,
                        struct node **out)
{
    struct span fields = slice_first_fields(name.clauses);
    struct object *dataset = nullptr;
    TRY(members_open_dataset(directory->members, name.suffix.stem, member, &fields, &dataset));
    name.used = fields.data;
    int status = dataset->kind == OBJECT_DATASET ? dataset_open(directory, &name, dataset, out)
                                                 : open_type_info(directory, &name, dataset, out);
    object_unref(dataset);
    return status;
}

/* Tries each stem that a suffix or an @ follows, the longest first. */
static int lookup_derived(struct node *directory, struct span whole, struct node **out)
{
    struct dataset_name name = {.whole = whole};
    bool has_suffix = name_split_suffix(whole, &name.suffix);
    struct span *stem = &name.suffix.stem;
    const size_t end = stem->size;
    for (; stem->size > 0; stem->size--) {
        if (stem->size == end ? !has_suffix : whole.data[stem->size] != '@')
            continue;
        struct object *member = nullptr;
        int status = members_open_file(directory->members, *stem, &member);
        if (status == NODE_ABSENT)
            continue;
        TRY(status);
        if (stem->size < end)
            name.clauses = (struct span){whole.data + stem->size + 1, end - stem->size - 1};
        status = open_derived(directory, name, member, out);
        object_unref(member);
        return status;
    }
    return NODE_ABSENT;
}

/* In a view directory, NAME.VIEW is the listed name of NAME before it is anything else. */
static int lookup_listed(struct node *directory, struct span whole, struct node **out)
{
    struct dataset_name name = {.whole = whole};
    if (!directory->view || !name_split_suffix(whole, &name.suffix) ||
        name.suffix.view != directory->view || name.suffix.stem.size == 0 ||
        is_mirrored(directory->object))
        return NODE_ABSENT;
    struct object *member = nullptr;
    int status = members_open_file(directory->members, name.suffix.stem, &member);
    if (status != 0)
        return status;
    status = directory_adds_suffix(directory, name.suffix.stem, member);
    if (status >= 0)
        status = status ? open_derived(directory, name, member, out) : NODE_ABSENT;
    object_unref(member);
    return status;
}

static int lookup_dot_name(struct node *directory, struct span name, struct node **out)
{
    struct object *group = directory->object;
    struct suffix suffix;
    if (name_split_suffix(name, &suffix) && suffix.stem.size == 0)
        return suffix.is_info ? document_new(directory, name, group, info_write_object, out)
                              : open_view_directory(directory, name, suffix.view, out);
    if (span_is(name, ".tree")) {
        TRY(document_new(directory, name, group, outline_write, out));
        /* Nothing tells when one of the files below a mirrored directory changes. */
        (*out)->is_volatile = is_mirrored(group);
        return 0;
    }
    return span_is(name, ".zarr") ? zarr_open(directory, name, out) : NODE_ABSENT;
}

static int lookup_key(struct node *directory, struct span whole, struct node **out)
{
    struct dataset_name name = {.whole = whole};
    if (!name_split_suffix(whole, &name.suffix))
        return fail(ENOENT, "a name here is a key and a suffix, such as %.*s.txt",
                    SPAN_ARGS(whole));
    struct object *member = nullptr;
    int status = members_open_file(directory->members, name.suffix.stem, &member);
    if (status == NODE_ABSENT)
        return fail(ENOENT, "unknown key '%.*s'", SPAN_ARGS(name.suffix.stem));
    TRY(status);
    status = dataset_open(directory, &name, member, out);
    object_unref(member);
    return status;
}

static bool is_control_name(const struct node *directory, struct span name)
{
    return directory->has_control && span_is(name, CONTROL_NAME);
}

bool node_lookup_needs_source(const struct node *directory, const char *name)
{
    return !is_control_name(directory, span_of(name));
}

static int lookup(struct node *directory, struct span name, struct node **out)
{
    if (is_control_name(directory, name))
        return control_open(directory, name, out);
    if (directory->object->naming == NAMING_KEYED_FILES)
        return lookup_key(directory, name, out);
    if (directory->object->naming == NAMING_KEYED_GROUPS) {
        int status = lookup_real(directory, name, out);
        return status == NODE_ABSENT ? fail(ENOENT, "unknown key '%.*s'", SPAN_ARGS(name)) : status;
    }
    int status = lookup_listed(directory, name, out);
    if (status == NODE_ABSENT)
        status = lookup_real(directory, name, out);
    if (status == NODE_ABSENT)
        status = lookup_dot_name(directory, name, out);
    return status == NODE_ABSENT ? lookup_derived(directory, name, out) : status;
}

/* Settled now, so that reading the statistics never has to open the source. */
static int check_control_name(struct node *root)
{
    struct object *member = nullptr;
    int status = object_open_member(root->object, span_of(CONTROL_NAME), &member);
    root->has_control = status < 0;
    if (status == 0)
        object_unref(member);
    return error_is_transient(status) ? status : 0;
}

int tree_open(const struct settings *settings, struct node **root)
{
    const struct view *view = settings->view ? view_find(span_of(settings->view)) : nullptr;
    if (settings->view && !view)
        return fail(EINVAL, "there is no view called '%s'", settings->view);
    struct object *group = nullptr;
    TRY(open_source(settings, &group));
    struct node *node = nullptr;
    int status = open_group(nullptr, span_of(""), group, &node);
    object_unref(group);
    TRY(status);
    node->view = view;
    return node_finish(node, check_control_name(node), root);
}
