/* listing.c: the file names that a group's directory lists. */
#include "array/basic.h"
#include "base/work.h"
#include "tree/dataset.h"
#include "tree/directory.h"
#include "tree/members.h"

static int member_has_view(struct object *member, const struct view *view)
{
    struct object *target = nullptr;
    struct array *array = nullptr;
    int status = object_follow(member, &target);
    if (status == 0 && target->array)
        status = array_unfold(target->array, &array);
    if (status == 0 && target->kind == OBJECT_DATASET)
        status = dataset_has_view(target, array, view);
    array_unref(array);
    object_unref(target);
    return status < 0 && !error_is_transient(status) ? 0 : status;
}

/* A dataset gives its suffixed name up to a member that is listed under just that name: a group
 * "a.csv", or a dataset "a.csv" that has itself had to give up "a.csv.csv". */
int directory_adds_suffix(struct node *directory, struct span name, struct object *member)
{
    struct buffer longer = {};
    buffer_append(&longer, name.data, name.size);
    int adds = member_has_view(member, directory->view);
    while (adds == 1) {
        buffer_printf(&longer, ".%s", directory->view->name);
        struct object *rival = nullptr;
        int status = buffer_status(&longer);
        if (status == 0)
            status = members_open_file(directory->members, buffer_span(&longer), &rival);
        if (status == NODE_ABSENT)
            break;
        adds = status < 0 ? status : member_has_view(rival, directory->view);
        object_unref(rival);
    }
    buffer_free(&longer);
    return adds;
}

/* by-key is listed as text, unless its vectors have the view that was asked for. */
static int choose_key_view(struct node *directory, const struct listing *keys,
                           const struct view **out)
{
    *out = view_find(span_of("txt"));
    if (!directory->view || listing_count(keys) == 0)
        return 0;
    struct object *first = nullptr;
    TRY(object_open_member(directory->object, listing_at(keys, 0)->name, &first));
    int status = member_has_view(first, directory->view);
    object_unref(first);
    if (status == 1)
        *out = directory->view;
    return MIN(status, 0);
}

/* Sets `*out` to the view whose suffix a member of a view directory takes, or to nullptr. */
static int choose_view(struct node *directory, const struct member *member, struct buffer *scratch,
                       const struct view **out)
{
    *out = nullptr;
    if (member->kind == OBJECT_GROUP || member->kind == OBJECT_FILE)
        return 0;
    struct object *object = nullptr;
    int status = members_open_named(directory->members, member->name, &object);
    if (status == 0) {
        scratch->size = 0;
        name_escape(scratch, member->name, NAMING_PLAIN, strlen(directory->view->name) + 1);
        status = directory_adds_suffix(directory, buffer_span(scratch), object);
        object_unref(object);
        *out = status == 1 ? directory->view : nullptr;
    }
    return error_is_transient(status) ? status : 0;
}

/* Only a lookup tells whether a group shows as a symlink, or a link as what it leads to. */
static enum object_kind shown_kind(enum object_kind kind)
{
    return kind == OBJECT_GROUP || kind == OBJECT_LINK ? OBJECT_UNKNOWN : kind;
}

static int add_names(struct node *directory, const struct listing *members, struct buffer *name,
                     struct listing *out)
{
    enum naming naming = directory->object->naming;
    const struct view *view = nullptr;
    if (naming == NAMING_KEYED_FILES)
        TRY(choose_key_view(directory, members, &view));
    for (size_t i = 0; i < listing_count(members); i++) {
        const struct member *member = listing_at(members, i);
        TRY(work_check());
        if (naming == NAMING_PLAIN && directory->view)
            TRY(choose_view(directory, member, name, &view));
        name->size = 0;
        name_escape(name, member->name, naming, view ? strlen(view->name) + 1 : 0);
        if (view) {
            buffer_append_byte(name, '.');
            buffer_append_text(name, view->name);
        }
        TRY(buffer_status(name));
        TRY(listing_add(out, buffer_span(name), view ? OBJECT_DATASET : shown_kind(member->kind)));
    }
    return 0;
}

int directory_list(struct node *directory, struct listing *out)
{
    bool has_suffixes = directory->view || directory->object->naming == NAMING_KEYED_FILES;
    if (!has_suffixes || is_mirrored(directory->object)) {
        TRY(members_list_files(directory->members, out));
        for (size_t i = 0; i < listing_count(out); i++)
            listing_at(out, i)->kind = shown_kind(listing_at(out, i)->kind);
        return 0;
    }
    struct listing members = {};
    struct buffer name = {};
    int status = members_list(directory->members, &members);
    if (status == 0)
        status = add_names(directory, &members, &name, out);
    buffer_free(&name);
    listing_free(&members);
    return status;
}
