/* subject.c: the one object that wraps stored ones, and lets each convention look at them.
 *
 * Groups and links are always wrapped, so that all below them is. A dataset that no convention
 * claims is handed out as it is, and its attributes are read only where they could matter. */
#include "convention/subject.h"

#include "convention/convention.h"
#include "convention/netcdf.h"
#include "hdf5/hdf5_source.h"

static const struct convention *const conventions[] = {
    &matlab_convention, &anndata_convention, &pandas_convention,
    &tenx_convention,   &netcdf_convention,
};

static const struct object_ops subject_ops;

struct subject *subject_of(struct object *object)
{
    return object->ops == &subject_ops ? (struct subject *)object : nullptr;
}

static int subject_copy_text(const char *text, char **out)
{
    *out = text ? copy_text(text, strlen(text)) : nullptr;
    return text && !*out ? -ENOMEM : 0;
}

/* A null `root` makes the subject its own. */
static int subject_new(struct object *stored, struct subject *root, struct subject **out)
{
    struct object *object;
    TRY(object_new(sizeof(struct subject), &subject_ops, stored->kind, stored->file, &object));
    struct subject *subject = (struct subject *)object;
    subject->stored = object_ref(stored);
    subject->root = root ? (struct subject *)object_ref(&root->object) : subject;
    pthread_mutex_init(&subject->lock, nullptr);
    object->address = stored->address;
    object->is_root = stored->is_root;
    object->has_attributes = stored->has_attributes;
    object->array = array_ref(stored->array);
    if (subject_copy_text(stored->error, &object->error) < 0 ||
        subject_copy_text(stored->target, &object->target) < 0) {
        object_unref(object);
        return -ENOMEM;
    }
    *out = subject;
    return 0;
}

static void subject_forget_study(struct subject *subject)
{
    properties_free(&subject->attributes);
    properties_free(&subject->decoded);
    properties_free(&subject->facts);
}

static void subject_destroy(struct object *object)
{
    struct subject *subject = (struct subject *)object;
    subject_forget_study(subject);
    netcdf_forget_dimensions(subject);
    pthread_mutex_destroy(&subject->lock);
    object_unref(subject->stored);
    if (subject->parent)
        object_unref(&subject->parent->object);
    if (subject->root != subject)
        object_unref(&subject->root->object);
}

/* Asks the conventions in turn. `parent` is nullptr for a group. */
static int subject_recognise(struct subject *subject, struct subject *parent)
{
    for (size_t i = 0; i < COUNT_OF(conventions); i++) {
        const struct convention *convention = conventions[i];
        int status = 0;
        if (parent && convention->recognise_dataset)
            status = convention->recognise_dataset(subject, parent);
        else if (!parent && convention->recognise_group)
            status = convention->recognise_group(subject);
        if (status) {
            subject->convention = convention;
            TRY(status);
            TRY(properties_status(&subject->facts));
            return properties_status(&subject->decoded);
        }
    }
    return 0;
}

static int subject_study_group(void *context)
{
    struct subject *subject = context;
    subject_forget_study(subject);
    subject->convention = nullptr;
    if (subject->root != subject)
        TRY(subject_study(subject->root));
    /* A group whose attributes are damaged declares nothing, and its members still open. */
    int status = object_attributes(subject->stored, &subject->attributes);
    if (error_is_transient(status))
        return status;
    if (subject->root == subject) {
        subject->declares_netcdf = netcdf_is_declared(&subject->attributes);
        TRY(matlab_detect(subject->object.file, &subject->declares_matlab));
    }
    return subject_recognise(subject, nullptr);
}

int subject_study(struct subject *subject)
{
    return subject->object.kind == OBJECT_GROUP
               ? once_run(&subject->studied, subject_study_group, subject)
               : 0;
}

int subject_new_group_dataset(struct subject *group, struct subject **out)
{
    TRY(subject_new(group->stored, group->root, out));
    struct subject *subject = *out;
    subject->object.kind = OBJECT_DATASET;
    subject->object.address = 0;
    subject->object.is_root = false;
    subject->convention = group->convention;
    subject->meaning = group->meaning;
    for (size_t i = 0; i < group->attributes.count; i++)
        properties_add_copy(&subject->attributes, &group->attributes.items[i]);
    for (size_t i = 0; i < group->decoded.count; i++)
        properties_add_copy(&subject->decoded, &group->decoded.items[i]);
    return 0;
}

/* 1 if some convention might claim this dataset. */
static int subject_could_be_encoded(struct subject *parent, const struct object *stored,
                                    bool is_linked)
{
    if (!stored->array || (!stored->has_attributes && stored->array->type != dtype_reference()))
        return 0;
    TRY(subject_study(parent));
    if (is_linked || parent->has_encoded_members || parent->root->declares_matlab)
        return 1;
    return netcdf_could_hold_variables(parent);
}

/* A dataset that a convention claims but cannot decode still opens, with the cause. */
static int subject_study_dataset(struct subject *subject, struct subject *parent)
{
    int status = object_attributes(subject->stored, &subject->attributes);
    if (status < 0 && !error_is_transient(status) && !parent->has_encoded_members &&
        !parent->root->declares_matlab && !parent->root->declares_netcdf)
        return 0;
    if (status < 0)
        error_prefix("the attributes that say how to decode it cannot be read" RAW_REMEDY);
    else
        status = subject_recognise(subject, parent);
    if (status >= 0 || error_is_transient(status))
        return status;
    array_unref(subject->object.array);
    subject->object.array = nullptr;
    return subject->object.error ? 0 : subject_copy_text(error_text(), &subject->object.error);
}

static int subject_adopt_local(struct subject *parent, struct object *stored, bool is_linked,
                               struct object **out)
{
    int is_wrapped = stored->kind == OBJECT_GROUP || stored->kind == OBJECT_LINK;
    if (stored->kind == OBJECT_DATASET)
        TRY(is_wrapped = subject_could_be_encoded(parent, stored, is_linked));
    if (!is_wrapped) {
        *out = object_ref(stored);
        return 0;
    }
    /* A slash in the name of a frame's column makes a group that declares nothing. */
    bool inherits = stored->kind == OBJECT_GROUP && !stored->has_attributes && !is_linked;
    if (inherits && parent->object.has_attributes)
        TRY(subject_study(parent));
    struct subject *subject;
    TRY(subject_new(stored, parent->root, &subject));
    subject->has_encoded_members = inherits && parent->has_encoded_members;
    subject->depth = is_linked ? 1 : parent->depth + 1;
    subject->is_linked = is_linked;
    if (stored->kind == OBJECT_LINK)
        subject->parent = (struct subject *)object_ref(&parent->object);
    int status = stored->kind == OBJECT_DATASET ? subject_study_dataset(subject, parent) : 0;
    bool is_unclaimed =
        stored->kind == OBJECT_DATASET && !subject->convention && subject->object.array;
    if (status == 0)
        *out = object_ref(is_unclaimed ? stored : &subject->object);
    object_unref(&subject->object);
    return status;
}

/* Takes over `stored`. What an external link leads to is decoded as its own file declares. */
static int subject_adopt(struct subject *parent, struct object *stored, bool is_linked,
                         struct object **out)
{
    int status;
    if (stored->file == parent->object.file) {
        status = subject_adopt_local(parent, stored, is_linked, out);
    } else {
        struct object *stored_root = nullptr;
        struct subject *root = nullptr;
        status = hdf5_open(stored->file, &stored_root);
        if (status == 0)
            status = subject_new(stored_root, nullptr, &root);
        if (status == 0) {
            status = subject_adopt_local(root, stored, true, out);
            object_unref(&root->object);
        }
        object_unref(stored_root);
    }
    object_unref(stored);
    return status;
}

static int subject_list(struct object *object, struct listing *out)
{
    struct subject *group = (struct subject *)object;
    TRY(object_list(group->stored, out));
    TRY(subject_study(group));
    return netcdf_edit_listing(group, out);
}

static int subject_open_member(struct object *object, struct span name, struct object **out)
{
    struct subject *group = (struct subject *)object;
    struct object *stored;
    TRY(object_open_member(group->stored, name, &stored));
    TRY(subject_adopt(group, stored, false, out));
    struct subject *member = subject_of(*out);
    if (!member || member->is_linked || !netcdf_is_hidden(member))
        return 0;
    object_unref(*out);
    *out = nullptr;
    TRY(netcdf_open_renamed(group, name, &stored));
    return subject_adopt(group, stored, false, out);
}

static int subject_follow(struct object *object, struct object **out)
{
    struct subject *link = (struct subject *)object;
    struct object *stored;
    TRY(object_follow(link->stored, &stored));
    return subject_adopt(link->parent, stored, true, out);
}

static int subject_attributes(struct object *object, struct properties *out)
{
    struct subject *subject = (struct subject *)object;
    TRY(subject_study(subject));
    if (!subject->convention)
        return object_attributes(subject->stored, out);
    for (size_t i = 0; i < subject->attributes.count; i++)
        if (!properties_find(&subject->decoded, subject->attributes.items[i].name))
            properties_add_copy(out, &subject->attributes.items[i]);
    return properties_status(out);
}

int convention_describe(struct object *object, struct properties *out)
{
    struct subject *subject = subject_of(object);
    if (!subject)
        return 0;
    TRY(subject_study(subject));
    for (size_t i = 0; i < subject->facts.count; i++)
        properties_add_copy(out, &subject->facts.items[i]);
    if (subject->convention) {
        struct properties decoded = {};
        properties_add_text(&decoded, "convention", span_of(subject->convention->name));
        if (subject->meaning)
            properties_add_text(&decoded, "as", span_of(subject->meaning));
        for (size_t i = 0; i < subject->decoded.count; i++)
            properties_add_copy(&decoded, &subject->decoded.items[i]);
        properties_add_nested(out, "decoded", &decoded);
    }
    return properties_status(out);
}

static int subject_describe(struct object *object, struct properties *out)
{
    struct object *stored = ((struct subject *)object)->stored;
    if (object->kind == stored->kind)
        TRY(object_describe(stored, out));
    return convention_describe(object, out);
}

static const struct object_ops subject_ops = {
    .list = subject_list,
    .open_member = subject_open_member,
    .follow = subject_follow,
    .attributes = subject_attributes,
    .describe = subject_describe,
    .destroy = subject_destroy,
};

int convention_apply(struct object *stored_root, struct object **out)
{
    struct subject *root;
    TRY(subject_new(stored_root, nullptr, &root));
    *out = &root->object;
    return 0;
}
