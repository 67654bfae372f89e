/* link.c: links, and groups that contain themselves, as relative symlinks inside the mount. */
#include <limits.h>

#include "tree/directory.h"
#include "tree/members.h"
#include "tree/name.h"
#include "tree/visited.h"

/* Takes over the contents of `target`. */
static int open_symlink(struct node *directory, struct span name, struct object *object,
                        struct buffer *target, struct node **out)
{
    static const struct node_ops ops = {.type = S_IFLNK};
    if (target->size == 0)
        buffer_append_byte(target, '.');
    int status = buffer_text(target) ? node_new(&ops, directory, name, object, out) : -ENOMEM;
    if (status == 0)
        (*out)->target = target->data;
    else
        buffer_free(target);
    return status;
}

static void start_name(struct buffer *path)
{
    if (path->size)
        buffer_append_byte(path, '/');
}

static void append_climb(struct buffer *path, const struct node *from, const struct node *to)
{
    for (unsigned depth = from->depth; depth > to->depth; depth--) {
        start_name(path);
        buffer_append_text(path, "..");
    }
}

/* A path that has climbed out of a view directory goes back into that view at its end. */
static void append_view(struct buffer *path, const struct node *from, const struct node *turn)
{
    if (from->view == turn->view)
        return;
    start_name(path);
    buffer_printf(path, ".%s", from->view->name);
}

int link_open_ancestor(struct node *directory, struct span name, struct object *group,
                       struct node **out)
{
    const struct node *ancestor = visited_find_ancestor(directory, group);
    if (!ancestor)
        return NODE_ABSENT;
    struct buffer target = {};
    append_climb(&target, directory, ancestor);
    append_view(&target, directory, ancestor);
    return open_symlink(directory, name, group, &target, out);
}

/* The root of the directory's file, or nullptr if an external link led past it. */
static const struct node *find_file_root(const struct node *directory)
{
    for (const struct node *at = directory; at && node_file(at) == node_file(directory);
         at = at->parent)
        if (at->object->is_root)
            return at;
    return nullptr;
}

/* Takes the next name off an HDF5 path, in which "." is the group itself but ".." is a name. */
static bool next_name(struct span *path, struct span *name)
{
    while (span_next_part(path, '/', name))
        if (name->size && !span_is(*name, "."))
            return true;
    return false;
}

/* Takes off `path` the names that lead from `root` towards `directory`, and returns their end. */
static const struct node *skip_shared(const struct node *root, const struct node *directory,
                                      struct span *path)
{
    const struct node *chain[MAX_DEPTH + 1] = {};
    for (const struct node *at = directory; at != root; at = at->parent)
        chain[at->depth] = at;
    const struct node *at = root;
    for (; at != directory; at = chain[at->depth + 1]) {
        const struct node *child = chain[at->depth + 1];
        if (child->stem_size == 0)
            continue;
        struct span rest = *path;
        struct span name;
        if (!next_name(&rest, &name) || !span_is(name, child->name) ||
            memchr(name.data, '%', name.size))
            break;
        *path = rest;
    }
    return at;
}

/* Takes each leading ".." off a mirrored symlink's `path`, and returns where they lead. */
static const struct node *skip_parents(const struct node *directory, struct span *path)
{
    struct span name;
    for (struct span rest = *path; next_name(&rest, &name) && span_is(name, ".."); *path = rest) {
        while (directory->parent && directory->stem_size == 0)
            directory = directory->parent;
        if (directory->parent)
            directory = directory->parent;
    }
    return directory;
}

/* False if no symlink can say it. */
static bool append_target(struct buffer *out, const struct node *directory, const char *target,
                          bool is_group)
{
    struct span path = span_of(target);
    const struct node *turn = directory;
    if (is_mirrored(directory->object)) {
        turn = skip_parents(directory, &path);
    } else if (target[0] == '/') {
        const struct node *root = find_file_root(directory);
        if (!root)
            return false;
        turn = skip_shared(root, directory, &path);
    }
    append_climb(out, directory, turn);
    for (struct span name; next_name(&path, &name);) {
        start_name(out);
        if (is_mirrored(directory->object))
            buffer_append(out, name.data, name.size);
        else
            name_escape(out, name, NAMING_PLAIN, 0);
    }
    if (is_group)
        append_view(out, directory, turn);
    return out->size < PATH_MAX;
}

/* Points at a slice of the link itself, whose lookup fails with the reason why it leads nowhere. */
static int open_dangling(struct node *directory, struct span name, struct object *link,
                         struct node **out)
{
    struct buffer target = {};
    buffer_append(&target, name.data, name.size);
    int status = 0;
    while (status == 0) {
        struct object *namesake = nullptr;
        buffer_append_text(&target, "@dangling");
        status = buffer_status(&target);
        if (status == 0)
            status = members_open_file(directory->members, buffer_span(&target), &namesake);
        object_unref(namesake);
    }
    if (!error_is_transient(status))
        return open_symlink(directory, name, link, &target, out);
    buffer_free(&target);
    return status;
}

/* True if a view, a slice or a dot name might answer for a target that is not in the file. */
static bool may_be_derived(const char *target)
{
    struct span path = span_of(target);
    struct suffix suffix;
    for (struct span name; next_name(&path, &name);)
        if ((name.data[0] == '.' && !span_is(name, "..")) || memchr(name.data, '@', name.size) ||
            name_split_suffix(name, &suffix))
            return true;
    return false;
}

int link_open(struct node *directory, struct span name, struct object *link,
              struct object **followed, struct node **out)
{
    if (!link->target)
        return open_dangling(directory, name, link, out);
    int status = object_follow(link, followed);
    if (error_is_transient(status))
        return status;
    bool dangles = status < 0;
    bool is_group = !dangles && (*followed)->kind == OBJECT_GROUP;
    /* In a view directory the target's bare name may be the listed name of something else. */
    if (!dangles && !is_group && directory->view)
        return 1;
    struct buffer target = {};
    if (!(dangles && may_be_derived(link->target)) &&
        append_target(&target, directory, link->target, is_group))
        return open_symlink(directory, name, link, &target, out);
    buffer_free(&target);
    return dangles ? open_dangling(directory, name, link, out) : 1;
}
