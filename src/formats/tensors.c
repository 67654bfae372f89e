/* tensors.c: reads a safetensors header: its size, then JSON that places each tensor. */
#include "formats/tensors.h"

#include <inttypes.h>

#include "formats/json_file.h"
#include "source/stored.h"

#define METADATA "__metadata__"

struct tensors {
    struct object object;
    struct file *content;
    json_t *header;
    uint64_t start; /* of the values */
};

struct tensor {
    struct dtype *type; /* nullptr for one that slabfs does not read */
    int rank;
    uint64_t shape[MAX_RANK];
    uint64_t begin, end;
};

static struct dtype *type_named(struct span name)
{
    static const struct {
        const char *name;
        enum dtype_kind kind;
        size_t size;
    } types[] = {{"F64", DTYPE_FLOAT, 8},   {"F32", DTYPE_FLOAT, 4}, {"F16", DTYPE_FLOAT, 2},
                 {"BF16", DTYPE_BFLOAT, 2}, {"I64", DTYPE_INT, 8},   {"I32", DTYPE_INT, 4},
                 {"I16", DTYPE_INT, 2},     {"I8", DTYPE_INT, 1},    {"U64", DTYPE_UINT, 8},
                 {"U32", DTYPE_UINT, 4},    {"U16", DTYPE_UINT, 2},  {"U8", DTYPE_UINT, 1},
                 {"BOOL", DTYPE_BOOL, 1}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_is(name, types[i].name))
            return dtype_number(types[i].kind, types[i].size);
    return nullptr;
}

static int parse_tensor(const struct tensors *tensors, const json_t *entry, struct tensor *out)
{
    const json_t *shape = json_object_get(entry, "shape");
    const json_t *offsets = json_object_get(entry, "data_offsets");
    if (!json_is_array(shape) || json_array_size(shape) > MAX_RANK ||
        !json_to_count(json_array_get(offsets, 0), &out->begin) ||
        !json_to_count(json_array_get(offsets, 1), &out->end) || out->begin > out->end)
        return fail(EINVAL, "its shape or its offsets are damaged");
    uint64_t room = (uint64_t)tensors->content->stat.st_size - tensors->start;
    if (out->end > room)
        return fail(EINVAL,
                    "the header claims %" PRIu64 " bytes of values, but only %" PRIu64
                    " follow: the file is cut short or damaged",
                    out->end, room);
    out->type = type_named(json_to_span(json_object_get(entry, "dtype")));
    out->rank = (int)json_array_size(shape);
    uint64_t size = out->type ? out->type->size : 1;
    for (int axis = 0; axis < out->rank; axis++)
        if (!json_to_count(json_array_get(shape, (size_t)axis), &out->shape[axis]) ||
            multiply_sizes(size, out->shape[axis], &size) < 0)
            return fail(EINVAL, "its shape is damaged");
    if (out->type && size != out->end - out->begin)
        return fail(EINVAL, "its shape claims %" PRIu64 " bytes, but its offsets give %" PRIu64,
                    size, out->end - out->begin);
    return 0;
}

int tensors_array(struct object *group, struct span name, struct placement *placement,
                  struct array **out)
{
    const struct tensors *tensors = (struct tensors *)group;
    const json_t *entry = json_object_getn(tensors->header, name.data, name.size);
    if (!entry || span_is(name, METADATA))
        return fail(ENOENT, "there is no tensor '%.*s'", SPAN_ARGS(name));
    struct tensor tensor;
    TRY(parse_tensor(tensors, entry, &tensor));
    struct span type_name = json_to_span(json_object_get(entry, "dtype"));
    if (!tensor.type)
        return fail(ENOTSUP, "the tensor '%.*s' is of type %.*s, which slabfs does not read",
                    SPAN_ARGS(name), SPAN_ARGS(type_name));
    *placement = (struct placement){tensors->content, tensors->start + tensor.begin};
    return stored_array(placement->file, placement->offset, tensor.type, tensor.rank, tensor.shape,
                        out);
}

static int open_tensor(struct object *group, struct span name, struct object **out)
{
    struct array *array;
    struct placement placement;
    int status = tensors_array(group, name, &placement, &array);
    if (status == -ENOENT || error_is_transient(status))
        return status;
    if (status < 0)
        return object_of_error(group->file, out);
    status = object_of_array(OBJECT_DATASET, group->file, array, out);
    array_unref(array);
    return status;
}

static int list_tensors(struct object *group, struct listing *out)
{
    const char *name;
    json_t *entry;
    json_object_foreach (((struct tensors *)group)->header, name, entry)
        if (strcmp(name, METADATA) != 0)
            TRY(listing_add(out, span_of(name), OBJECT_DATASET));
    return 0;
}

static int add_metadata(struct object *group, struct properties *out)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(((struct tensors *)group)->header, METADATA), name, value)
        if (json_is_string(value))
            properties_add_text(out, name, json_to_span(value));
    return properties_status(out);
}

static void destroy_tensors(struct object *group)
{
    struct tensors *tensors = (struct tensors *)group;
    json_decref(tensors->header);
    file_unref(tensors->content);
}

static int check_tensors(const struct tensors *tensors)
{
    const char *name;
    json_t *entry;
    struct tensor tensor;
    json_object_foreach (tensors->header, name, entry)
        if (strcmp(name, METADATA) != 0)
            TRY(fail_within(parse_tensor(tensors, entry, &tensor), "tensor '%s'", name));
    return 0;
}

int tensors_open(const struct input *input, struct object **out)
{
    static const struct object_ops ops = {.list = list_tensors,
                                          .open_member = open_tensor,
                                          .attributes = add_metadata,
                                          .destroy = destroy_tensors};
    uint64_t start = sizeof(uint64_t);
    if (input->size < start || load_uint64(input->head.data) > input->size - start)
        return fail(EINVAL, "its header claims more bytes than the file holds: it is cut short or "
                            "damaged");
    uint64_t size = load_uint64(input->head.data);
    json_t *header;
    TRY(json_file_read(input->content, start, size, &header));
    struct object *group;
    int status = object_new(sizeof(struct tensors), &ops, OBJECT_GROUP, input->origin, &group);
    if (status < 0) {
        json_decref(header);
        return status;
    }
    struct tensors *tensors = (struct tensors *)group;
    tensors->content = file_ref(input->content);
    tensors->header = header;
    tensors->start = start + size;
    group->is_root = true;
    group->has_attributes = json_object_get(header, METADATA);
    status = check_tensors(tensors);
    if (status < 0)
        object_unref(group);
    else
        *out = group;
    return status;
}
