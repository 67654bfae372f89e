/* xattr.c: attributes as extended attributes. */
#include <linux/limits.h>

#include "array/basic.h"
#include "array/value.h"
#include "tree/node.h"
#include "view/json_properties.h"
#include "view/numpy_type.h"

#define PREFIX "user."

/* A node keeps its extended attributes once asked, since tools fetch them one by one. Each is a
 * name, a NUL, a size_t and that many bytes. */
struct xattr {
    const char *name;
    struct span value;
};

static bool next_xattr(const struct buffer *all, size_t *at, struct xattr *out)
{
    if (*at >= all->size)
        return false;
    out->name = all->data + *at;
    const char *size = out->name + strlen(out->name) + 1;
    memcpy(&out->value.size, size, sizeof out->value.size);
    out->value.data = size + sizeof out->value.size;
    *at = (size_t)(out->value.data - all->data) + out->value.size;
    return true;
}

struct builder {
    struct buffer *all;
    struct buffer value; /* of the attribute being added */
    size_t names_size;
};

/* Leaves out what the kernel would refuse. */
static void add_value(struct builder *builder, const char *name)
{
    size_t name_size = strlen(PREFIX) + strlen(name);
    if (name[0] && name_size <= XATTR_NAME_MAX && builder->value.size <= XATTR_SIZE_MAX &&
        builder->names_size + name_size < XATTR_LIST_MAX) {
        builder->names_size += name_size + 1;
        buffer_append_text(builder->all, PREFIX);
        buffer_append(builder->all, name, strlen(name) + 1);
        buffer_append(builder->all, &builder->value.size, sizeof builder->value.size);
        buffer_append(builder->all, builder->value.data, builder->value.size);
    }
    builder->value.size = 0;
}

static void append_string(struct buffer *out, const struct array *scalar)
{
    struct span text = value_span(scalar->type, array_values(scalar));
    buffer_append(out, text.data, text.size);
}

static int add_attribute(struct builder *builder, const struct property *attribute)
{
    struct array *value = attribute->value;
    if (attribute->error || (value && value->count > XATTR_SIZE_MAX))
        return 0;
    int status = 0;
    if (!value)
        buffer_append_text(&builder->value, "null");
    else if (value->rank == 0 && dtype_is_text(value->type))
        append_string(&builder->value, value);
    else
        status = json_append_array(&builder->value, value);
    if (status == 0)
        add_value(builder, attribute->name);
    builder->value.size = 0;
    return error_is_transient(status) ? status : 0;
}

static void add_derived(struct builder *builder, const struct array *array,
                        const struct properties *own)
{
    if (!properties_find(own, "slabfs.shape")) {
        numpy_append_shape(&builder->value, array->rank, array->shape, NUMPY_JSON);
        add_value(builder, "slabfs.shape");
    }
    if (!properties_find(own, "slabfs.dtype")) {
        numpy_append_type_name(&builder->value, array->type);
        add_value(builder, "slabfs.dtype");
    }
}

static int build(const struct node *node, struct buffer *all)
{
    struct properties own = {};
    struct builder builder = {.all = all};
    int status = object_attributes(node->object, &own);
    for (size_t i = 0; status == 0 && i < own.count; i++)
        status = add_attribute(&builder, &own.items[i]);
    if (status == 0 && node->array && node->object->kind == OBJECT_DATASET)
        add_derived(&builder, node->array, &own);
    if (status == 0)
        status = MIN(buffer_status(&builder.value), buffer_status(all));
    buffer_free(&builder.value);
    properties_free(&own);
    return status;
}

static int load(struct node *node, const struct buffer **out)
{
    static const struct buffer none;
    *out = node->ops->shows_attributes ? node->xattrs : &none;
    if (*out)
        return 0;
    struct buffer *all = allocate(1, sizeof *all);
    if (!all)
        return -ENOMEM;
    struct buffer *earlier = nullptr;
    int status = build(node, all);
    if (status < 0 || !atomic_compare_exchange_strong(&node->xattrs, &earlier, all)) {
        buffer_free(all);
        free(all);
    }
    *out = node->xattrs;
    return status;
}

int node_list_xattrs(struct node *node, struct buffer *names)
{
    const struct buffer *all = nullptr;
    TRY(load(node, &all));
    struct xattr xattr;
    for (size_t at = 0; next_xattr(all, &at, &xattr);)
        buffer_append(names, xattr.name, strlen(xattr.name) + 1);
    return buffer_status(names);
}

int node_get_xattr(struct node *node, const char *name, struct buffer *value)
{
    /* ls -l asks every file for its security label and access list. */
    if (!span_starts_with(span_of(name), PREFIX))
        return fail(ENODATA, "no such attribute");
    const struct buffer *all = nullptr;
    TRY(load(node, &all));
    struct xattr xattr;
    for (size_t at = 0; next_xattr(all, &at, &xattr);) {
        if (strcmp(xattr.name, name) == 0) {
            buffer_append(value, xattr.value.data, xattr.value.size);
            return buffer_status(value);
        }
    }
    return fail(ENODATA, "no such attribute");
}
