/* frame.c: a group's columns, found, picked and checked. */
#include "convention/frame.h"

#include <inttypes.h>

#include "convention/subject.h"

struct frame_column {
    struct column column;
    const char *error; /* if it has no array */
};

static size_t frame_count(const struct frame *frame)
{
    return frame->columns.size / sizeof(struct frame_column);
}

static struct frame_column *frame_at(const struct frame *frame, size_t index)
{
    return (struct frame_column *)frame->columns.data + index;
}

static struct frame_column *frame_find(const struct frame *frame, struct span name)
{
    for (size_t i = 0; i < frame_count(frame); i++)
        if (span_is(name, frame_at(frame, i)->column.name))
            return frame_at(frame, i);
    return nullptr;
}

static bool frame_wants(const struct frame *frame, struct span name)
{
    for (size_t i = 0; i < frame->field_count; i++)
        if (span_equal(frame->fields[i], name))
            return true;
    return !frame->field_count;
}

static int frame_fail_too_wide(void)
{
    return fail(ENOENT, "a table has at most %d columns; pick some with @NAME,NAME", MOST_COLUMNS);
}

int frame_add(struct frame *frame, struct span name, struct column column)
{
    if (!frame_wants(frame, name))
        return 0;
    if (frame_count(frame) == MOST_COLUMNS)
        return frame_fail_too_wide();
    struct frame_column added = {column, nullptr};
    if (!column.array)
        added.error = arena_copy(&frame->text, error_text(), strlen(error_text()));
    added.column.name = arena_copy(&frame->text, name.data, name.size);
    if (!added.column.name || (!column.array && !added.error))
        return -ENOMEM;
    buffer_append(&frame->columns, &added, sizeof added);
    TRY(buffer_status(&frame->columns));
    array_ref(column.array);
    return 0;
}

/* Sets `out` to nullptr for a member that is no array at all. */
static int frame_array_of(struct object *member, struct array **out)
{
    *out = nullptr;
    if (member->kind == OBJECT_DATASET && (member->array || member->error)) {
        if (member->array && member->array->rank != 1)
            return 0;
        TRY(object_array(member, out));
        array_ref(*out);
        return 0;
    }
    struct subject *group = member->kind == OBJECT_GROUP ? subject_of(member) : nullptr;
    if (!group)
        return 0;
    TRY(subject_study(group));
    return group->form == GROUP_COLUMN ? group->convention->group_array(group, out) : 0;
}

static int frame_try_member(struct frame *frame, struct object *group, struct span name,
                            bool is_required)
{
    if (!frame_wants(frame, name))
        return 0;
    TRY(work_check());
    struct object *member;
    struct array *array = nullptr;
    int status = object_open_path(group, name, &member);
    if (status == 0) {
        status = frame_array_of(member, &array);
        object_unref(member);
    } else if (status == -ENOENT || status == -ELOOP) {
        status = 0;
    }
    if (error_is_transient(status))
        return status;
    if (status == 0 && (!array || array->rank != 1)) {
        array_unref(array);
        array = nullptr;
        if (!is_required)
            return 0;
        error_set("it is missing or not one-dimensional" RAW_REMEDY);
    }
    status = frame_add(frame, name, (struct column){.array = array});
    array_unref(array);
    return status;
}

int frame_add_member(struct frame *frame, struct object *group, struct span name)
{
    return frame_try_member(frame, group, name, true);
}

static int frame_check_length(const struct frame *frame, const struct column *first,
                              const struct column *other)
{
    if (!first->array || !other->array || first->array->shape[0] == other->array->shape[0])
        return 0;
    return fail(frame->is_declared ? EIO : ENOENT,
                "the columns differ in length: %s has %" PRIu64 " values and %s has %" PRIu64 "%s",
                first->name, first->array->shape[0], other->name, other->array->shape[0],
                frame->is_declared ? RAW_REMEDY
                                   : "; with or without --raw, pick some with @NAME,NAME");
}

int frame_add_members(struct frame *frame, struct object *group, const char *except)
{
    for (size_t i = 0; i < frame->field_count; i++)
        TRY(frame_try_member(frame, group, frame->fields[i], false));
    if (frame->field_count)
        return 0;

    struct listing listing = {};
    int status = object_list(group, &listing);
    if (status == 0 && listing_count(&listing) > MOST_COLUMNS)
        status = frame_fail_too_wide();
    for (size_t i = 0; status == 0 && i < listing_count(&listing); i++) {
        struct span name = listing_at(&listing, i)->name;
        if (!except || !span_is(name, except))
            status = frame_try_member(frame, group, name, false);
        if (status == 0 && frame_count(frame) > 1) /* spares opening the rest */
            status = frame_check_length(frame, &frame_at(frame, 0)->column,
                                        &frame_at(frame, frame_count(frame) - 1)->column);
    }
    listing_free(&listing);
    return status;
}

static int frame_pick(const struct frame *frame, size_t count, struct column *out)
{
    for (size_t i = 0; i < count; i++) {
        const struct frame_column *column =
            frame->field_count ? frame_find(frame, frame->fields[i]) : frame_at(frame, i);
        if (!column)
            return fail(ENOENT, "there is no column %.*s", SPAN_ARGS(frame->fields[i]));
        for (size_t earlier = 0; frame->field_count && earlier < i; earlier++)
            if (span_equal(frame->fields[earlier], frame->fields[i]))
                return fail(ENOENT, "the column %s is named twice", column->column.name);
        if (column->error)
            return fail(EIO, "the column %s: %s; the others can be picked with @NAME,NAME",
                        column->column.name, column->error);
        out[i] = column->column;
        TRY(frame_check_length(frame, out, &out[i]));
    }
    return 0;
}

/* One column that is picked by name has its own type, not a compound's. */
static int frame_single(const struct column *column, struct array **out)
{
    struct selection selection;
    selection_all(&selection, column->array->rank, column->array->shape);
    if (column->is_in_block) {
        selection.axes[1] = (struct range){column->position, 1, 1};
        return array_slice(column->array, &selection, 1U << 1, out);
    }
    *out = array_ref(column->array);
    return 0;
}

int frame_finish(struct frame *frame, struct array **out)
{
    size_t count = frame->field_count ? frame->field_count : frame_count(frame);
    if (!count)
        return fail(ENOENT, "the group has no one-dimensional members to show as columns");
    struct column *columns = allocate(count, sizeof *columns);
    if (!columns)
        return -ENOMEM;
    int status = frame_pick(frame, count, columns);
    if (status == 0)
        status = frame->field_count == 1 ? frame_single(columns, out)
                                         : columns_array(columns, count, out);
    free(columns);
    return status;
}

void frame_free(struct frame *frame)
{
    for (size_t i = 0; i < frame_count(frame); i++)
        array_unref(frame_at(frame, i)->column.array);
    buffer_free(&frame->columns);
    properties_free(&frame->times);
    arena_free(&frame->text);
}
