/* anndata.c: AnnData's elements: sparse matrices, categorical and masked columns, and frames. */
#include "array/value.h"
#include "convention/subject.h"

#define ENCODING "encoding-type"
#define OLD_SPARSE "h5sparse_format" /* before version 0.7 */

static bool anndata_is_masked(const struct subject *group)
{
    struct span encoding;
    return properties_get_text(&group->attributes, ENCODING, &encoding) &&
           span_starts_with(encoding, "nullable-");
}

/* -1 if the group is no sparse matrix. */
static int anndata_compressed_axis(const struct subject *group)
{
    if (subject_has_text(group, ENCODING, "csr_matrix") ||
        subject_has_text(group, OLD_SPARSE, "csr"))
        return 0;
    if (subject_has_text(group, ENCODING, "csc_matrix") ||
        subject_has_text(group, OLD_SPARSE, "csc"))
        return 1;
    return -1;
}

static int anndata_recognise_group(struct subject *group)
{
    if (anndata_compressed_axis(group) >= 0) {
        subject_claim_group(group, GROUP_MATRIX, "sparse matrix");
    } else if (subject_has_text(group, ENCODING, "categorical")) {
        subject_claim_group(group, GROUP_COLUMN, "labels");
    } else if (anndata_is_masked(group)) {
        subject_claim_group(group, GROUP_COLUMN, "masked values");
    } else if (subject_has_text(group, ENCODING, "dataframe")) {
        subject_claim_group(group, GROUP_FRAME, "frame");
        group->has_encoded_members = true;
    } else {
        return 0;
    }
    subject_use(group, ENCODING, "encoding-version", OLD_SPARSE, "h5sparse_shape", "shape",
                "_index", "column-order");
    return 1;
}

/* Before version 0.8, a categorical column is its codes, with a reference to the categories. */
static int anndata_recognise_dataset(struct subject *dataset, struct subject *parent)
{
    struct array *reference = subject_attribute(dataset, "categories");
    if (!(parent->has_encoded_members || dataset->is_linked) || !reference ||
        reference->type != dtype_reference())
        return 0;
    struct span path;
    if (!properties_get_text(&dataset->attributes, "categories", &path) || !path.size)
        return fail_broken("the reference to the categories leads nowhere");
    struct array *categories;
    TRY(subject_stored_array(dataset->root, path, &categories));
    struct array *labels;
    int status = labels_array(dataset->object.array, categories, &labels);
    array_unref(categories);
    TRY(status);
    subject_replace_array(dataset, labels, "labels");
    subject_use(dataset, "categories");
    return 1;
}

static int anndata_masked(struct subject *group, struct array **out)
{
    struct array *values = nullptr;
    struct array *mask = nullptr;
    TRY(subject_stored_array(group, span_of("values"), &values));
    int status = subject_has_member(group, "mask");
    if (status == 0) /* version 0.8 writes none if nothing is missing */
        *out = array_ref(values);
    else if (status > 0)
        status = subject_stored_array(group, span_of("mask"), &mask);
    if (mask)
        status = masked_array(values, mask, out);
    array_unref(values);
    array_unref(mask);
    return status;
}

/* Newer versions may write the categories as masked strings. */
static int anndata_categories(struct subject *group, struct array **out)
{
    struct object *member = nullptr;
    int status = object_open_path(&group->object, span_of("categories"), &member);
    struct subject *subject =
        status == 0 && member->kind == OBJECT_GROUP ? subject_of(member) : nullptr;
    if (subject)
        status = subject_study(subject);
    if (subject && status == 0 && anndata_is_masked(subject))
        status = anndata_masked(subject, out);
    else if (!error_is_transient(status))
        status = subject_stored_array(group, span_of("categories"), out);
    object_unref(member);
    return status;
}

static int anndata_categorical(struct subject *group, struct array **out)
{
    struct array *codes = nullptr;
    struct array *categories = nullptr;
    TRY(subject_stored_array(group, span_of("codes"), &codes));
    int status = anndata_categories(group, &categories);
    if (status == 0)
        status = labels_array(codes, categories, out);
    array_unref(codes);
    array_unref(categories);
    return status;
}

static int anndata_group_array(struct subject *group, struct array **out)
{
    int axis = anndata_compressed_axis(group);
    if (axis < 0)
        return anndata_is_masked(group) ? anndata_masked(group, out)
                                        : anndata_categorical(group, out);
    struct array *shape = subject_attribute(group, "shape");
    return subject_scipy_matrix(group, shape ? shape : subject_attribute(group, "h5sparse_shape"),
                                axis, out);
}

static int anndata_group_columns(struct subject *group, struct frame *frame)
{
    struct span index;
    const struct property *order = properties_find(&group->attributes, "column-order");
    if (!properties_get_text(&group->attributes, "_index", &index))
        return fail_broken("the frame does not name its _index");
    /* An empty list has no type to speak of, and may have a null dataspace. */
    struct array *names = order ? order->value : nullptr;
    if (!order || order->error || (names && names->count && !dtype_is_text(names->type)))
        return fail_broken("the frame's column-order is not a list of names");
    TRY(frame_add_member(frame, &group->object, index));
    if (!names || !names->count)
        return 0;

    void *values;
    TRY(array_load(names, &frame->text, &values));
    for (size_t i = 0; i < names->count; i++) {
        struct span name = value_span(names->type, (char *)values + i * names->type->size);
        if (!span_equal(name, index)) /* the index may double as a column */
            TRY(frame_add_member(frame, &group->object, name));
    }
    return 0;
}

const struct convention anndata_convention = {
    .name = "AnnData",
    .recognise_group = anndata_recognise_group,
    .recognise_dataset = anndata_recognise_dataset,
    .group_array = anndata_group_array,
    .group_columns = anndata_group_columns,
};
