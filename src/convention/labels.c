/* labels.c: the codes of a categorical column as their labels. */
#include <inttypes.h>

#include "array/scan.h"
#include "array/value.h"
#include "base/work.h"
#include "convention/decoders.h"

/* For the table of labels, apart from their text: some 60 million strings. */
#define LABELS_LIMIT GIB
/* The most codes that are searched for a missing one as a column opens. */
#define MOST_SEARCHED (256 * MIB)
#define LONGEST_SHARED ((size_t)256)

struct labels {
    struct array *array;
    const struct dtype *code_type; /* the base array's, which outlives us */
    bool needs_flag;               /* the result is optional, and the labels are not */
    struct once loaded;
    struct arena arena;
    void *values;
};

static int labels_load(void *context)
{
    struct labels *labels = context;
    int status = array_load(labels->array, &labels->arena, &labels->values);
    if (status < 0)
        arena_free(&labels->arena);
    return fail_within(status, "the categories");
}

/* Readers judge how much to ask for by what a read puts in its arena. So that one long label cannot
 * make a small read into a vast text, each use of it is a copy. */
static inline int labels_put_string(const char *label, char *element, struct arena *arena)
{
    struct span text;
    memcpy(&text, label, sizeof text);
    if (text.size > LONGEST_SHARED)
        TRY(arena_keep(arena, &text));
    memcpy(element, &text, sizeof text);
    return 0;
}

static int labels_put(const struct labels *labels, const uint64_t *codes, size_t count,
                      char *element, struct arena *arena)
{
    size_t label_size = labels->array->type->size;
    bool needs_flag = labels->needs_flag, is_string = labels->array->type->kind == DTYPE_STRING;
    for (size_t i = 0; i < count; i++, element += label_size + needs_flag) {
        if (codes[i] < labels->array->count) {
            const char *label = (const char *)labels->values + codes[i] * label_size;
            if (is_string)
                TRY(labels_put_string(label, element, arena));
            else
                memcpy(element, label, label_size);
            if (needs_flag)
                element[label_size] = 1;
        } else if (codes[i] == UINT64_MAX && labels->code_type->kind == DTYPE_INT) {
            memset(element, 0, label_size + needs_flag);
        } else {
            return fail_broken("the code %" PRId64 " is outside the %" PRIu64 " categories",
                               (int64_t)codes[i], labels->array->count);
        }
    }
    return 0;
}

static int labels_convert(void *context, const void *from, size_t count, void *to,
                          struct arena *arena)
{
    struct labels *labels = context;
    TRY(once_run(&labels->loaded, labels_load, labels));
    size_t size = labels->array->type->size + labels->needs_flag;
    uint64_t codes[256];
    for (size_t done = 0; done < count; done += COUNT_OF(codes)) {
        size_t taken = MIN(count - done, COUNT_OF(codes));
        values_to_integer(labels->code_type, (const char *)from + done * labels->code_type->size,
                          taken, codes);
        TRY(labels_put(labels, codes, taken, (char *)to + done * size, arena));
    }
    return 0;
}

static void labels_destroy(void *context)
{
    struct labels *labels = context;
    arena_free(&labels->arena);
    array_unref(labels->array);
    free(labels);
}

struct search {
    const struct dtype *type;
    atomic_bool has_missing;
};

static int labels_search(void *context, const void *codes, uint64_t, size_t count)
{
    struct search *search = context;
    size_t size = search->type->size;
    int signs = 0;
    for (size_t i = 0; i < count; i++)
        signs |= ((const unsigned char *)codes)[i * size + size - 1];
    if (signs & 0x80)
        search->has_missing = true;
    return 0;
}

/* 1 if the result must be optional. Optional integers are floats in NumPy's formats, which would
 * change their type and round large ones, so for them it is worth a look at the codes. */
static int labels_may_be_missing(struct array *codes, const struct dtype *type)
{
    if (!dtype_is_integer(type) && type->kind != DTYPE_BOOL)
        return 1;
    if (codes->type->kind == DTYPE_UINT)
        return 0;
    if (codes->count > MOST_SEARCHED)
        return 1;
    struct search search = {.type = codes->type};
    int status = scan_array(codes, labels_search, &search);
    return error_is_transient(status) ? status : status < 0 || search.has_missing;
}

int labels_array(struct array *codes, struct array *labels, struct array **out)
{
    if (!dtype_is_integer(codes->type))
        return fail_broken("the codes are not integers");
    if (labels->rank != 1)
        return fail_broken("the categories are not a list");
    if (labels->count > LABELS_LIMIT / labels->type->size)
        return fail_broken("the %" PRIu64 " categories take more than 1 GiB", labels->count);
    int is_optional;
    TRY(is_optional = labels_may_be_missing(codes, labels->type));
    struct labels *context = allocate(1, sizeof *context);
    if (!context)
        return -ENOMEM;
    context->array = array_ref(labels);
    context->code_type = codes->type;
    context->needs_flag = is_optional && labels->type->kind != DTYPE_OPTIONAL;
    struct conversion conversion = {labels_convert, labels_destroy, context};
    return is_optional ? masked_by_conversion(codes, labels->type, conversion, out)
                       : array_convert(codes, labels->type, conversion, out);
}
