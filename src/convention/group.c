/* group.c: the dataset that a group also is. */
#include "convention/convention.h"
#include "convention/subject.h"

/* `subject` is the studied `group`, or nullptr if no convention claims it. */
static int group_array(struct object *group, struct subject *subject, struct frame *frame,
                       struct array **out)
{
    bool is_array = subject && subject->form != GROUP_FRAME;
    if (is_array && !frame->field_count)
        return subject->convention->group_array(subject, out);
    frame->is_declared = subject && !is_array;
    if (frame->is_declared)
        TRY(subject->convention->group_columns(subject, frame));
    else
        TRY(frame_add_members(frame, group, nullptr));
    return frame_finish(frame, out);
}

static int group_decoded_dataset(struct subject *group, struct frame *frame, struct array *array,
                                 struct object **out)
{
    struct subject *dataset;
    TRY(subject_new_group_dataset(group, &dataset));
    dataset->object.array = array_ref(array);
    if (frame->times.count)
        properties_add_nested(&dataset->decoded, "times", &frame->times);
    if (properties_status(&dataset->attributes) < 0 || properties_status(&dataset->decoded) < 0) {
        object_unref(&dataset->object);
        return -ENOMEM;
    }
    *out = &dataset->object;
    return 0;
}

int convention_group_dataset(struct object *group, const struct span *fields, size_t field_count,
                             struct object **out)
{
    struct subject *subject = subject_of(group);
    if (subject)
        TRY(subject_study(subject));
    if (subject && subject->form == GROUP_PLAIN)
        subject = nullptr;

    struct frame frame = {.fields = fields, .field_count = field_count};
    struct array *array;
    int status = group_array(group, subject, &frame, &array);
    if (status == 0) {
        status = subject && (frame.is_declared || !field_count)
                     ? group_decoded_dataset(subject, &frame, array, out)
                     : object_of_array(OBJECT_DATASET, group->file, array, out);
        array_unref(array);
    } else if (status != -ENOENT && !error_is_transient(status)) {
        status = object_of_error(group->file, out);
    }
    frame_free(&frame);
    return status;
}

int convention_group_array(struct object *group, struct object **out)
{
    struct subject *subject = subject_of(group);
    if (subject)
        TRY(subject_study(subject));
    bool is_array = subject && (subject->form == GROUP_MATRIX || subject->form == GROUP_COLUMN);
    return is_array ? convention_group_dataset(group, nullptr, 0, out) : 0;
}
