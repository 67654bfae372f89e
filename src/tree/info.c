/* info.c: NAME.info and DIR/.info. */
#include <math.h>

#include "tree/dataset.h"
#include "tree/documents.h"
#include "view/escape.h"
#include "view/json_properties.h"
#include "view/numpy_type.h"

enum {
    MOST_VIEWS = 16,
    MOST_MEASURED = 1 << 12, /* elements of variable length that are read to give a size */
    /* Bytes decoded for each byte returned, from which the plan suggests a better slice. */
    WASTEFUL = 4
};

static int open_document(const struct node *node, struct buffer *out)
{
    struct buffer path = {};
    node_append_member_path(node, &path);
    buffer_append_byte(out, '{');
    json_start_member(out, "path", 0);
    escape_append_json(out, buffer_span(&path));
    int status = buffer_status(&path);
    buffer_free(&path);
    return status;
}

static int close_document(const struct properties *facts, struct buffer *out)
{
    TRY(json_finish_object(out, facts, 0));
    buffer_append_byte(out, '\n');
    return 0;
}

/* What can be learnt of a damaged object is still shown, with the cause in place of the rest. */
static int add_failure(struct properties *facts, const char *name, int status)
{
    if (status >= 0 || error_is_transient(status))
        return status;
    properties_add_error(facts, name, error_text());
    return 0;
}

static int add_description(struct properties *facts, struct object *object)
{
    bool has_own_type = object->array != nullptr;
    struct properties described = {};
    int status = object_describe(object, &described);
    for (size_t i = 0; status == 0 && i < described.count; i++) {
        const char *name = described.items[i].name;
        if (!properties_find(facts, name) && !(has_own_type && strcmp(name, "dtype") == 0))
            properties_add_copy(facts, &described.items[i]);
    }
    properties_free(&described);
    return add_failure(facts, "description", status);
}

static int add_attributes(struct properties *facts, struct object *object)
{
    struct properties attributes = {};
    int status = object_attributes(object, &attributes);
    if (status == 0)
        properties_add_nested(facts, "attributes", &attributes);
    properties_free(&attributes);
    return add_failure(facts, "attributes", status);
}

static int add_views(struct properties *facts, const struct node *node)
{
    struct span names[MOST_VIEWS];
    size_t count = 0;
    for (size_t i = 0; !node->object->error && view_at(i) && count < MOST_VIEWS; i++) {
        int status = dataset_has_view(node->object, node->array, view_at(i));
        TRY(status);
        if (status)
            names[count++] = span_of(view_at(i)->name);
    }
    properties_add_texts(facts, "views", names, count);
    return 0;
}

/* 1 with the size of the bare name, or 0 if only reading many values would tell. */
static int find_size(const struct node *node, uint64_t *size)
{
    *size = 0;
    if (!node->array)
        return !node->object->error;
    struct content *content = nullptr;
    TRY(content_of_array(node->array, dataset_bare_view(), node->object->style, &content));
    bool is_quick =
        content_size_is_quick(content) ||
        (node->array->count <= MOST_MEASURED && !node->array->is_slow && !node->object->error);
    int status = is_quick ? content_size(content, size) : 0;
    content_unref(content);
    return status < 0 ? status : is_quick;
}

static int add_size(struct properties *facts, const struct node *node)
{
    uint64_t size = 0;
    int status = find_size(node, &size);
    if (status == 1)
        properties_add_count(facts, "size", size);
    else
        properties_add(facts, "size", nullptr);
    return error_is_transient(status) ? status : 0;
}

/* Returns the bytes that reading `selection` decodes for each byte that it returns. */
static double plan_read(struct array *array, const struct selection *selection, struct plan *plan)
{
    uint64_t returned = selection_count(selection) * array->type->size;
    array_plan(array, selection, plan);
    return returned ? round(100.0 * (double)plan->bytes_decoded / (double)returned) / 100 : 0;
}

/* Finds the axis of the whole dataset on which taking one index wastes least. */
static int add_advice(struct properties *facts, struct array *whole)
{
    int cheapest = -1;
    double least = INFINITY;
    for (int axis = 0; whole->rank > 1 && axis < whole->rank; axis++) {
        struct selection selection;
        struct plan plan = {};
        selection_all(&selection, whole->rank, whole->shape);
        selection.axes[axis].count = 1;
        double cost = whole->shape[axis] > 1 ? plan_read(whole, &selection, &plan) : INFINITY;
        TRY(plan.failure);
        if (cost < least) {
            least = cost;
            cheapest = axis;
        }
    }
    struct buffer advice = {};
    if (cheapest >= 0) {
        properties_add_count(facts, "cheap_axis", (uint64_t)cheapest);
        buffer_printf(&advice, "axis %d is the cheapest to index, with the others whole; ",
                      cheapest);
    }
    buffer_append_text(&advice, "nothing is wasted by a slice made of whole blocks of ");
    numpy_append_shape(&advice, whole->rank, whole->tile, NUMPY_JSON);
    properties_add_text(facts, "advice", buffer_span(&advice));
    facts->failed |= advice.failed;
    buffer_free(&advice);
    return 0;
}

/* `array` is `whole`, or a part of it. */
static int add_plan(struct properties *facts, struct array *array, struct array *whole)
{
    struct selection all;
    struct plan plan = {};
    selection_all(&all, array->rank, array->shape);
    double ratio = plan_read(array, &all, &plan);
    TRY(plan.failure);

    struct properties members = {};
    properties_add_text(&members, "route", span_of(plan.route));
    properties_add_count(&members, "chunks", plan.chunks);
    properties_add_count(&members, "bytes_decoded", plan.bytes_decoded);
    properties_add_count(&members, "bytes_returned", array->count * array->type->size);
    properties_add_real(&members, "decoded_per_byte_returned", ratio);
    int status = ratio >= WASTEFUL && array->count < whole->count ? add_advice(&members, whole) : 0;
    properties_add_nested(facts, "plan", &members);
    return status;
}

static void append_shape_and_type(const struct node *node, struct buffer *out)
{
    struct span selection = span_of(node->name + node->stem_size);
    if (span_starts_with(selection, "@")) {
        json_start_member(out, "selection", 0);
        escape_append_json(out, (struct span){selection.data + 1, selection.size - sizeof ".info"});
    }
    const struct array *array = node->array;
    json_start_member(out, "shape", 0);
    if (!array) {
        buffer_append_text(out, "null");
        return;
    }
    numpy_append_shape(out, array->rank, array->shape, NUMPY_JSON);
    json_start_member(out, "dtype", 0);
    numpy_append_type_json(out, array->type);
}

static int gather_dataset(const struct node *node, struct properties *facts)
{
    struct object *object = node->object;
    TRY(add_size(facts, node));
    if (object->error)
        properties_add_text(facts, "error", span_of(object->error));
    TRY(add_description(facts, object));
    if (!object->array && !properties_find(facts, "dtype"))
        properties_add(facts, "dtype", nullptr);
    TRY(add_attributes(facts, object));
    TRY(add_views(facts, node));
    if (node->array && object->array && !object->error)
        TRY(add_plan(facts, node->array, object->array));
    return 0;
}

int info_write_dataset(const struct node *node, struct buffer *out)
{
    TRY(open_document(node, out));
    append_shape_and_type(node, out);
    struct properties facts = {};
    int status = gather_dataset(node, &facts);
    if (status == 0)
        status = close_document(&facts, out);
    properties_free(&facts);
    return status;
}

static int add_members(struct properties *facts, struct object *group)
{
    struct listing listing = {};
    struct buffer names = {};
    int status = object_list(group, &listing);
    for (size_t i = 0; status == 0 && i < listing_count(&listing); i++)
        buffer_append(&names, &listing_at(&listing, i)->name, sizeof(struct span));
    if (status == 0)
        status = buffer_status(&names);
    if (status == 0)
        properties_add_texts(facts, "members", (struct span *)names.data, listing_count(&listing));
    buffer_free(&names);
    listing_free(&listing);
    return add_failure(facts, "members", status);
}

int info_write_object(const struct node *node, struct buffer *out)
{
    TRY(open_document(node, out));
    struct properties facts = {};
    int status = add_description(&facts, node->object);
    if (status == 0 && node->object->kind == OBJECT_GROUP)
        status = add_members(&facts, node->object);
    if (status == 0)
        status = add_attributes(&facts, node->object);
    if (status == 0)
        status = close_document(&facts, out);
    properties_free(&facts);
    return status;
}
