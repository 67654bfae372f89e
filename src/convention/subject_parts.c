/* subject_parts.c: the questions that conventions ask of a subject's attributes and members. */
#include "convention/subject.h"

bool subject_has_text(const struct subject *subject, const char *attribute, const char *text)
{
    struct span value;
    return properties_get_text(&subject->attributes, attribute, &value) && span_is(value, text);
}

struct array *subject_attribute(const struct subject *subject, const char *name)
{
    const struct property *property = properties_find(&subject->attributes, name);
    return property ? property->value : nullptr;
}

void subject_use_all(struct subject *subject, const char *const *attributes)
{
    for (; *attributes; attributes++) {
        const struct property *property = properties_find(&subject->attributes, *attributes);
        if (property && !properties_find(&subject->decoded, *attributes))
            properties_add_copy(&subject->decoded, property);
    }
}

int subject_claim_group(struct subject *group, enum group_form form, const char *meaning)
{
    group->form = form;
    group->meaning = meaning;
    return 1;
}

void subject_replace_array(struct subject *dataset, struct array *array, const char *meaning)
{
    array_unref(dataset->object.array);
    dataset->object.array = array;
    dataset->meaning = meaning;
}

int subject_has_member(struct subject *group, const char *name)
{
    struct object *member;
    int status = object_open_member(group->stored, span_of(name), &member);
    if (status < 0)
        return error_is_transient(status) ? status : 0;
    object_unref(member);
    return 1;
}

int subject_stored_array(struct subject *group, struct span path, struct array **out)
{
    struct object *member;
    int status = object_open_path(group->stored, path, &member);
    if (status == -ENOENT)
        return fail_broken("the member %.*s is missing", SPAN_ARGS(path));
    TRY(status);
    if (member->kind != OBJECT_DATASET || (!member->array && !member->error))
        status = fail_broken("it is not an array");
    else
        status = object_array(member, out);
    if (status == 0)
        array_ref(*out);
    object_unref(member);
    return fail_within(status, "%.*s", SPAN_ARGS(path));
}

int subject_read_sizes(struct array *array, const char *what, size_t count, uint64_t *out)
{
    if (!array || array->count != count || !dtype_is_integer(array->type))
        return fail_broken("%s is not %zu integer%s", what, count, count == 1 ? "" : "s");
    TRY(retyped_read_integers(array, 0, count, out));
    for (size_t i = 0; i < count; i++)
        if (out[i] > INT64_MAX)
            return fail_broken("%s is negative or too large", what);
    return 0;
}

struct dtype *subject_named_type(struct span name)
{
    static const struct {
        const char *name;
        enum dtype_kind kind;
        size_t size;
    } types[] = {
        {"int8", DTYPE_INT, 1},      {"int16", DTYPE_INT, 2},     {"int32", DTYPE_INT, 4},
        {"int64", DTYPE_INT, 8},     {"uint8", DTYPE_UINT, 1},    {"uint16", DTYPE_UINT, 2},
        {"uint32", DTYPE_UINT, 4},   {"uint64", DTYPE_UINT, 8},   {"float16", DTYPE_FLOAT, 2},
        {"float32", DTYPE_FLOAT, 4}, {"float64", DTYPE_FLOAT, 8}, {"bool", DTYPE_BOOL, 1},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_is(name, types[i].name))
            return dtype_number(types[i].kind, types[i].size);
    return nullptr;
}

int subject_scipy_matrix(struct subject *group, struct array *shape, int compressed_axis,
                         struct array **out)
{
    struct sparse sparse = {.compressed_axis = compressed_axis};
    TRY(subject_read_sizes(shape, "the shape", COUNT_OF(sparse.shape), sparse.shape));
    int status = subject_stored_array(group, span_of("data"), &sparse.values);
    if (status == 0)
        status = subject_stored_array(group, span_of("indices"), &sparse.indices);
    if (status == 0)
        status = subject_stored_array(group, span_of("indptr"), &sparse.pointers);
    if (status == 0)
        status = sparse_array(&sparse, out);
    sparse_release(&sparse);
    return status;
}
