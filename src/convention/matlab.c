/* matlab.c: MATLAB 7.3 variables, which are stored with their axes reversed. */
#include "convention/subject.h"

#define CLASS "MATLAB_class"

int matlab_detect(struct file *file, bool *is_matlab)
{
    static const char signature[] = "MATLAB 7.3 MAT-file";
    char header[sizeof signature - 1];
    *is_matlab = false;
    if (file->stat.st_size < (off_t)sizeof header)
        return 0;
    TRY(file_read(file, 0, sizeof header, header));
    *is_matlab = memcmp(header, signature, sizeof header) == 0;
    return 0;
}

/* The stored type of an element, for where there is none to look at. */
static struct dtype *matlab_class_type(const struct subject *subject)
{
    struct span class = {};
    properties_get_text(&subject->attributes, CLASS, &class);
    if (span_is(class, "cell") || span_is(class, "struct"))
        return dtype_reference();
    if (span_is(class, "logical") || span_is(class, "char"))
        return dtype_number(DTYPE_UINT, 1);
    struct dtype *integer = subject_named_type(class);
    return integer ? integer : dtype_number(DTYPE_FLOAT, span_is(class, "single") ? 4 : 8);
}

/* An empty matrix stores its size in place of its values. This gives what would be stored. */
static int matlab_expand_empty(struct subject *dataset)
{
    struct array *stored = dataset->object.array;
    if (stored->count < 2 || stored->count >= MAX_RANK)
        return fail_broken("an empty matrix does not hold its size");
    int rank = (int)stored->count;
    uint64_t size[MAX_RANK];
    TRY(subject_read_sizes(stored, "the size of an empty matrix", rank, size));
    bool is_empty = false;
    for (int axis = 0; axis < rank; axis++)
        is_empty |= size[axis] == 0;
    if (!is_empty && !subject_has_text(dataset, CLASS, "struct"))
        return fail_broken("a matrix that is marked as empty has no axis of length 0");
    if (!is_empty) /* a struct with no fields */
        size[rank++] = 0;
    uint64_t shape[MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = size[rank - 1 - axis];
    struct array *empty;
    TRY(array_in_memory(matlab_class_type(dataset), rank, shape, "", nullptr, &empty));
    subject_replace_array(dataset, empty, "empty matrix");
    return 0;
}

static bool matlab_is_complex(const struct dtype *type)
{
    if (type->kind != DTYPE_COMPOUND || type->member_count != 2)
        return false;
    const struct dtype_member *parts = type->members;
    return strcmp(parts[0].name, "real") == 0 && strcmp(parts[1].name, "imag") == 0 &&
           parts[0].type->kind == DTYPE_FLOAT && dtype_equal(parts[0].type, parts[1].type);
}

/* Gives logical and complex elements their own types. */
static int matlab_elements(const struct subject *subject, struct array *stored, struct array **out)
{
    if (subject_has_text(subject, CLASS, "logical"))
        return retyped_booleans(stored, out);
    if (!matlab_is_complex(stored->type)) {
        *out = array_ref(stored);
        return 0;
    }
    struct dtype *type;
    TRY(dtype_new_around(DTYPE_COMPLEX, stored->type->members->type, &type));
    int status = retyped_array(stored, type, out);
    dtype_unref(type);
    return status;
}

/* Text runs along MATLAB's second axis. A single row, like '', is one string and not a list. */
static int matlab_strings(struct array *stored, struct array **out)
{
    if (stored->type->kind != DTYPE_UINT || stored->rank < 2)
        return fail_broken("a char array is not a matrix of unsigned integers");
    if (stored->rank == 2 && stored->shape[1] == 0) {
        static const struct span nothing = {"", 0};
        return array_in_memory(dtype_string(), 0, stored->shape, &nothing, nullptr, out);
    }
    TRY(strings_array(stored, stored->rank - 2, out));
    struct array *rows = *out;
    if (rows->rank > 1 || rows->count > 1)
        return 0;
    int status = array_slice(rows, &(struct selection){1, {{0, 1, 1}}}, 1, out);
    array_unref(rows);
    return status;
}

static int matlab_recognise_dataset(struct subject *dataset, struct subject *parent)
{
    /* A field of a struct array has no class: it is references to its values. */
    struct span class = {};
    bool is_field = parent->has_encoded_members && dataset->object.array->type == dtype_reference();
    if (!dataset->root->declares_matlab ||
        !(properties_get_text(&dataset->attributes, CLASS, &class) || is_field))
        return 0;
    if (subject_attribute(dataset, "MATLAB_object_decode"))
        return fail_broken("a MATLAB %.*s is an object, of which only a handle is stored here",
                           SPAN_ARGS(class));
    double is_empty = 0;
    if (properties_get_real(&dataset->attributes, "MATLAB_empty", &is_empty) && is_empty != 0)
        TRY(matlab_expand_empty(dataset));

    struct array *array;
    bool is_text = span_is(class, "char");
    TRY(is_text ? matlab_strings(dataset->object.array, &array)
                : matlab_elements(dataset, dataset->object.array, &array));
    subject_replace_array(dataset, array, is_text ? "strings" : "transposed");
    TRY(array_transpose(dataset->object.array, &array));
    subject_replace_array(dataset, array, dataset->meaning);
    subject_use(dataset, CLASS, "MATLAB_empty", "MATLAB_int_decode");
    return 1;
}

static int matlab_recognise_group(struct subject *group)
{
    if (!group->root->declares_matlab || !subject_attribute(group, CLASS))
        return 0;
    if (!subject_attribute(group, "MATLAB_sparse")) {
        group->has_encoded_members = true;
        return 1;
    }
    subject_use(group, CLASS, "MATLAB_sparse", "MATLAB_int_decode");
    return subject_claim_group(group, GROUP_MATRIX, "sparse matrix");
}

/* A matrix of zeros has neither values nor indices. */
static int matlab_sparse_part(struct subject *group, const char *name, struct dtype *type_if_absent,
                              struct array **out)
{
    int status = subject_has_member(group, name);
    if (status == 0)
        return array_in_memory(type_if_absent, 1, &(uint64_t){}, "", nullptr, out);
    return status < 0 ? status : subject_stored_array(group, span_of(name), out);
}

static int matlab_group_array(struct subject *group, struct array **out)
{
    struct sparse sparse = {.compressed_axis = 1};
    struct array *values = nullptr;
    TRY(subject_read_sizes(subject_attribute(group, "MATLAB_sparse"), "MATLAB_sparse", 1,
                           sparse.shape));
    TRY(subject_stored_array(group, span_of("jc"), &sparse.pointers));
    sparse.shape[1] = MAX(sparse.pointers->count, 1) - 1;
    int status = matlab_sparse_part(group, "ir", dtype_number(DTYPE_UINT, 8), &sparse.indices);
    if (status == 0)
        status = matlab_sparse_part(group, "data", matlab_class_type(group), &values);
    if (status == 0)
        status = matlab_elements(group, values, &sparse.values);
    if (status == 0)
        status = sparse_array(&sparse, out);
    array_unref(values);
    sparse_release(&sparse);
    return status;
}

const struct convention matlab_convention = {
    .name = "MATLAB",
    .recognise_group = matlab_recognise_group,
    .recognise_dataset = matlab_recognise_dataset,
    .group_array = matlab_group_array,
};
