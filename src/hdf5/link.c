/* link.c: soft, external and user-defined links, which we follow ourselves to keep them confined.
 */
#include "hdf5/hdf5_source.h"
#include "hdf5/objects.h"
#include "source/confine.h"

struct link {
    struct object base;
    struct identity group; /* that holds it */
};

static int follow_within(struct object *object, unsigned *hops, struct object **out);

static int spend_hop(unsigned *hops)
{
    if (*hops == 0)
        return fail(ELOOP, "it leads through more than %d links, or in a circle", MAX_LINK_HOPS);
    --*hops;
    return 0;
}

static int descend(struct object *group, struct span name, unsigned *hops, struct object **out)
{
    if (group->kind != OBJECT_GROUP)
        return fail(ENOENT, "what should hold \"%.*s\" is not a group", SPAN_ARGS(name));
    struct object *member;
    TRY(group_open_member(group, name, hops, &member));
    if (member->kind != OBJECT_LINK) {
        *out = member;
        return 0;
    }
    int status = follow_within(member, hops, out);
    object_unref(member);
    return status;
}

/* Takes over `start`. To HDF5, ".." is a name like any other. */
static int walk(struct object *start, const char *path, unsigned *hops, struct object **out)
{
    struct object *current = start;
    while (*(path += strspn(path, "/"))) {
        struct span name = {path, strcspn(path, "/")};
        path += name.size;
        if (span_is(name, "."))
            continue;
        struct object *next = nullptr;
        int status = descend(current, name, hops, &next);
        object_unref(current);
        TRY(status);
        current = next;
    }
    *out = current;
    return 0;
}

static int follow_within(struct object *object, unsigned *hops, struct object **out)
{
    if (!object->target)
        return fail(ENOENT, "%s", object->error);
    TRY(spend_hop(hops));
    struct object *start;
    if (object->target[0] == '/')
        TRY(hdf5_open(object->file, &start));
    else
        TRY(group_new(&((struct link *)object)->group, nullptr, &start));
    return walk(start, object->target, hops, out);
}

static int follow(struct object *object, struct object **out)
{
    unsigned hops = MAX_LINK_HOPS;
    return follow_within(object, &hops, out);
}

static int open_named_root(struct file *from, const char *name, struct object **root)
{
    struct file *file;
    TRY(confine_open(from, name, &file));
    int status = hdf5_detect(file);
    if (status >= 0)
        status = status ? hdf5_open(file, root) : fail(EIO, "it is not an HDF5 file");
    file_unref(file);
    return status;
}

int link_open_in_file(struct file *from, const char *file_name, const char *path, unsigned *hops,
                      struct object **out)
{
    TRY(spend_hop(hops));
    struct object *root;
    TRY(file_name ? open_named_root(from, file_name, &root) : hdf5_open(from, &root));
    return walk(root, path, hops, out);
}

static int make_soft_link(const struct object *group, const char *target, struct object **out)
{
    static const struct object_ops ops = {.follow = follow};
    char *text = format_text("%s", target);
    int status =
        text ? object_new(sizeof(struct link), &ops, OBJECT_LINK, group->file, out) : -ENOMEM;
    if (status < 0) {
        free(text);
        return status;
    }
    struct link *link = (struct link *)*out;
    link->group =
        (struct identity){group->file, group->address, group->has_attributes, group->is_root};
    link->base.target = text;
    return 0;
}

int link_take(struct object *group, struct wire *reply, unsigned *hops, struct object **out)
{
    enum link_kind kind = wire_take_at_most(reply, LINK_USER_DEFINED);
    if (kind == LINK_HARD)
        return objects_take(group->file, reply, out);
    if (kind == LINK_USER_DEFINED) {
        error_set("it is a user-defined link, which only the program that wrote it can follow");
        return object_of_dead_link(group->file, out);
    }
    const char *file_name = kind == LINK_EXTERNAL ? wire_take_text(reply) : nullptr;
    const char *path = wire_take_text(reply);
    TRY(wire_status(reply));
    if (kind == LINK_SOFT)
        return make_soft_link(group, path, out);
    int status = link_open_in_file(group->file, file_name, path, hops, out);
    if (status == 0 || error_is_transient(status))
        return status;
    /* A circle would repeat this until the cause itself no longer fits. */
    if (*hops > 0)
        error_prefix("the external link to \"%s\" in \"%s\"", path, file_name);
    return object_of_dead_link(group->file, out);
}
