/* outline.c: DIR/.tree, a line for each object below a group. */
#include "base/work.h"
#include "convention/convention.h"
#include "tree/documents.h"
#include "tree/visited.h"
#include "view/json_properties.h"
#include "view/numpy_type.h"

enum {
    MOST_LEVELS = 64, /* bounds the recursion */
    MOST_BYTES = 64 << 20,
    LONGEST_DETAIL = 200
};

struct outline {
    struct buffer *out;
    const struct stat *top;
    /* Each group is spelled out once, so that a bomb of links costs no more than its file. */
    struct map visited;
};

/* Shortens what was appended since `start`, and keeps it on one line. */
static void tidy(struct buffer *out, size_t start)
{
    if (out->size - start > LONGEST_DETAIL) {
        out->size = start + LONGEST_DETAIL;
        while (out->size > start && ((unsigned char)out->data[out->size] & 0xC0) == 0x80)
            out->size--;
        buffer_append_text(out, "...");
    }
    for (size_t at = start; at < out->size; at++)
        if ((unsigned char)out->data[at] < ' ')
            out->data[at] = '?';
}

static void append_detail(struct buffer *out, const char *label, struct span text)
{
    buffer_append_text(out, label);
    size_t start = out->size;
    buffer_append(out, text.data, text.size);
    tidy(out, start);
}

/* A failure that says something about the object goes on its line. */
static int note_failure(struct buffer *out, int status)
{
    if (status >= 0 || error_is_transient(status))
        return status;
    append_detail(out, "  error: ", span_of(error_text()));
    return 0;
}

static int append_value(struct buffer *out, const char *label, struct array *value)
{
    size_t before = out->size;
    buffer_append_text(out, label);
    size_t start = out->size;
    int status = json_append_array(out, value);
    tidy(out, start);
    if (status < 0)
        out->size = before;
    return status;
}

static void append_decoding(struct buffer *out, const struct properties *decoded)
{
    struct span convention;
    struct span result;
    if (properties_get_text(decoded, "convention", &convention) &&
        properties_get_text(decoded, "as", &result)) {
        append_detail(out, "  decoded: ", convention);
        append_detail(out, ", ", result);
    }
}

static int append_facts(struct buffer *out, struct object *object)
{
    struct properties facts = {};
    struct properties attributes = {};
    int status = convention_describe(object, &facts);
    const struct property *dimensions = properties_find(&facts, "dimensions");
    if (status == 0 && dimensions && dimensions->value)
        status = append_value(out, "  dimensions: ", dimensions->value);
    if (status == 0 && object->kind == OBJECT_DATASET)
        status = object_attributes(object, &attributes);
    struct span units;
    if (status == 0 && properties_get_text(&attributes, "units", &units))
        append_detail(out, "  units: ", units);
    const struct property *decoded = properties_find(&facts, "decoded");
    if (decoded && decoded->nested)
        append_decoding(out, decoded->nested);
    properties_free(&attributes);
    properties_free(&facts);
    return note_failure(out, status);
}

/* As in .info, but with a compound as {time: float64, samples: int16[3]}. */
static void append_type(struct buffer *out, const struct dtype *type)
{
    if (type->kind == DTYPE_ARRAY) {
        append_type(out, type->base);
        numpy_append_shape(out, type->rank, type->shape, NUMPY_JSON);
    } else if (type->kind == DTYPE_COMPOUND) {
        buffer_append_byte(out, '{');
        for (size_t i = 0; i < type->member_count; i++) {
            buffer_printf(out, "%s%s: ", i ? ", " : "", type->members[i].name);
            append_type(out, type->members[i].type);
        }
        buffer_append_byte(out, '}');
    } else {
        numpy_append_type_name(out, type);
    }
}

static int append_dataset(struct buffer *out, struct object *dataset)
{
    struct array *array = dataset->array;
    if (array) {
        buffer_append_text(out, "  ");
        size_t start = out->size;
        append_type(out, array->type);
        tidy(out, start);
    }
    if (array && array->rank) {
        buffer_append_byte(out, ' ');
        numpy_append_shape(out, array->rank, array->shape, NUMPY_JSON);
    }
    if (dataset->error) {
        append_detail(out, "  error: ", span_of(dataset->error));
        return 0;
    }
    if (!array)
        buffer_append_text(out, "  null");
    else if (array->rank == 0)
        TRY(note_failure(out, append_value(out, " = ", array)));
    return append_facts(out, dataset);
}

/* The outline has the permissions of its top, so it must not tell what more private files hold. */
static bool is_as_readable(const struct stat *file, const struct stat *top)
{
    if ((file->st_mode & 0444) == 0444)
        return true;
    return file->st_uid == top->st_uid && !(top->st_mode & ~file->st_mode & 0444) &&
           (file->st_gid == top->st_gid || !(top->st_mode & 0044));
}

static int append_members(struct outline *outline, struct object *group, int level);

static int append_group(struct outline *outline, struct object *group, int level)
{
    struct buffer *out = outline->out;
    buffer_append_byte(out, '/');
    if (!is_as_readable(&group->file->stat, outline->top)) {
        buffer_append_text(out, "  (more private: see its own .tree)");
        return 0;
    }
    TRY(append_facts(out, group));
    if (group->naming != NAMING_PLAIN)
        return 0;
    int is_new = visited_add(&outline->visited, group);
    TRY(is_new);
    if (is_new && level < MOST_LEVELS)
        return append_members(outline, group, level + 1);
    buffer_append_text(out, is_new ? "  (deeper: see its own .tree)" : "  (shown above)");
    return 0;
}

static int append_member(struct outline *outline, struct object *group, struct span name, int level)
{
    struct buffer *out = outline->out;
    buffer_append_byte(out, '\n');
    buffer_repeat(out, ' ', 2 * (size_t)level);
    append_detail(out, "", name);
    struct object *member = nullptr;
    int status = object_open_member(group, name, &member);
    if (status < 0)
        return note_failure(out, status);
    if (member->kind == OBJECT_GROUP)
        status = append_group(outline, member, level);
    else if (member->kind == OBJECT_DATASET)
        status = append_dataset(out, member);
    else if (member->target)
        append_detail(out, " -> ", span_of(member->target));
    else if (member->error)
        append_detail(out, "  error: ", span_of(member->error));
    object_unref(member);
    return status;
}

static int append_members(struct outline *outline, struct object *group, int level)
{
    struct listing listing = {};
    int status = note_failure(outline->out, object_list(group, &listing));
    for (size_t i = 0; status == 0 && i < listing_count(&listing); i++) {
        if (outline->out->size >= MOST_BYTES)
            break;
        status = work_check();
        if (status == 0)
            status = append_member(outline, group, listing_at(&listing, i)->name, level);
    }
    listing_free(&listing);
    return status;
}

int outline_write(const struct node *node, struct buffer *out)
{
    struct outline outline = {.out = out, .top = &node_file(node)->stat};
    node_append_member_path(node, out);
    if (out->size == 1)
        out->size = 0;
    tidy(out, 0);
    int status = append_group(&outline, node->object, 0);
    if (out->size >= MOST_BYTES)
        buffer_append_text(out, "\n(cut here: see the .tree of a group further down)");
    buffer_append_byte(out, '\n');
    visited_free(&outline.visited);
    return status;
}
