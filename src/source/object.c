#include "source/object.h"

int object_new(size_t size, const struct object_ops *ops, enum object_kind kind, struct file *file,
               struct object **out)
{
    static const struct object_ops no_methods;
    struct object *object = allocate(1, size);
    if (!object)
        return -ENOMEM;
    object->ops = ops ? ops : &no_methods;
    object->kind = kind;
    object->file = file_ref(file);
    *out = object;
    return 0;
}

int object_of_array(enum object_kind kind, struct file *file, struct array *array,
                    struct object **out)
{
    TRY(object_new(sizeof(struct object), nullptr, kind, file, out));
    (*out)->array = array_ref(array);
    return 0;
}

int object_of_error(struct file *file, struct object **out)
{
    char *cause = copy_text(error_text(), strlen(error_text()));
    int status = cause ? object_of_array(OBJECT_DATASET, file, nullptr, out) : -ENOMEM;
    if (status == 0)
        (*out)->error = cause;
    else
        free(cause);
    return status;
}

int object_of_dead_link(struct file *file, struct object **out)
{
    TRY(object_of_error(file, out));
    (*out)->kind = OBJECT_LINK;
    return 0;
}

struct object *object_ref(struct object *object)
{
    if (object)
        refs_take(&object->refs);
    return object;
}

void object_unref(struct object *object)
{
    if (!object || !refs_drop(&object->refs))
        return;
    if (object->ops->destroy)
        object->ops->destroy(object);
    array_unref(object->array);
    free(object->error);
    free(object->target);
    file_unref(object->file);
    free(object);
}

int object_list(struct object *group, struct listing *out)
{
    return group->ops->list ? group->ops->list(group, out) : 0;
}

int object_open_member(struct object *group, struct span name, struct object **out)
{
    if (group->kind != OBJECT_GROUP || !group->ops->open_member)
        return fail(ENOENT, "there is no \"%.*s\"", SPAN_ARGS(name));
    return group->ops->open_member(group, name, out);
}

static int follow_link(struct object *link, struct object **out)
{
    if (!link->ops->follow)
        return fail(ENOENT, "%s", link->error ? link->error : "the link leads nowhere");
    return link->ops->follow(link, out);
}

int object_follow(struct object *object, struct object **out)
{
    if (object->kind == OBJECT_LINK)
        return follow_link(object, out);
    *out = object_ref(object);
    return 0;
}

int object_open_path(struct object *group, struct span path, struct object **out)
{
    struct object *current = object_ref(group);
    for (struct span name; span_next_part(&path, '/', &name);) {
        if (name.size == 0 || span_is(name, "."))
            continue;
        struct object *member;
        int status = object_open_member(current, name, &member);
        object_unref(current);
        TRY(status);
        current = member;
        if (member->kind == OBJECT_LINK) {
            status = follow_link(member, &current);
            object_unref(member);
            TRY(status);
        }
    }
    *out = current;
    return 0;
}

int object_attributes(struct object *object, struct properties *out)
{
    if (object->has_attributes && object->ops->attributes)
        TRY(object->ops->attributes(object, out));
    return properties_status(out);
}

int object_describe(struct object *object, struct properties *out)
{
    if (object->ops->describe)
        TRY(object->ops->describe(object, out));
    return properties_status(out);
}

int object_array(struct object *object, struct array **out)
{
    if (object->error)
        return fail(EIO, "%s", object->error);
    if (!object->array)
        return fail(EINVAL, object->kind == OBJECT_DATASET
                                ? "it has a null dataspace, and no values"
                                : "it is not a dataset");
    *out = object->array;
    return 0;
}

int listing_add(struct listing *listing, struct span name, enum object_kind kind)
{
    TRY(arena_keep(&listing->names, &name));
    struct member member = {name, kind};
    buffer_append(&listing->members, &member, sizeof member);
    return buffer_status(&listing->members);
}

void listing_free(struct listing *listing)
{
    buffer_free(&listing->members);
    arena_free(&listing->names);
}
