/* pandas_parts.c: opens the members of a pandas group. What PyTables pickled stays unread. */
#include "convention/pandas_parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"

static int pandas_copy_text(struct parts *parts, struct span text, struct span *out)
{
    *out = text;
    return arena_keep(parts->arena, out);
}

int pandas_get_name(struct parts *parts, const struct properties *attributes, struct span *out)
{
    double number;
    if (properties_get_real(attributes, "name", &number) && fabs(number) < 0x1p53 &&
        dtype_is_integer(properties_find(attributes, "name")->value->type)) {
        char digits[NUMBER_ROOM];
        size_t size = number_print_signed(digits, (int64_t)number) - digits;
        return pandas_copy_text(parts, (struct span){digits, size}, out);
    }
    /* Any other name is a pickle: None, or lines that end in a full stop. */
    struct span name;
    if (!properties_get_text(attributes, "name", &name) || span_is(name, "N.") ||
        (span_ends_with(name, ".") && memchr(name.data, '\n', name.size)))
        return 0;
    return pandas_copy_text(parts, name, out);
}

/* Makes `array` the part's, and takes over the reference. */
static int pandas_keep(struct parts *parts, struct array *array, struct part *part)
{
    buffer_append(&parts->arrays, (const void *)&array, sizeof(struct array *));
    int status = buffer_status(&parts->arrays);
    if (status < 0)
        array_unref(array);
    else
        part->array = array;
    return status;
}

void pandas_close_parts(struct parts *parts)
{
    struct array **arrays = (struct array **)parts->arrays.data;
    for (size_t i = 0; i < parts->arrays.size / sizeof(struct array *); i++)
        array_unref(arrays[i]);
    buffer_free(&parts->arrays);
}

static bool pandas_is_time(struct span type)
{
    return span_starts_with(type, "datetime64") || span_starts_with(type, "timedelta64");
}

/* An empty array is stored as one meaningless value, with the name of its type. */
static struct dtype *pandas_named_type(struct span name)
{
    if (pandas_is_time(name))
        return dtype_number(DTYPE_INT, sizeof(int64_t));
    struct dtype *number = subject_named_type(name);
    return number ? number : dtype_string();
}

/* Leaves `out` empty unless the integers stand for times. Before pandas 2, no unit is stored. */
static int pandas_get_time_type(struct parts *parts, const struct properties *facts,
                                struct span *out)
{
    struct span type = {};
    if (properties_get_text(facts, "index_class", &type) && span_is(type, "period"))
        return pandas_copy_text(parts, type, out);
    if (!properties_get_text(facts, "kind", &type) &&
        !properties_get_text(facts, "value_type", &type))
        return 0;
    if (span_is(type, "datetime64"))
        type = span_of("datetime64[ns]");
    else if (span_is(type, "timedelta64"))
        type = span_of("timedelta64[ns]");
    return pandas_is_time(type) || span_is(type, "date") ? pandas_copy_text(parts, type, out) : 0;
}

/* `facts` are the dataset's attributes and its description. */
static int pandas_decode_values(struct parts *parts, struct object *dataset,
                                const struct properties *facts, size_t width, struct part *part)
{
    struct array *array;
    struct span text;
    if (properties_find(facts, "shape") && properties_get_text(facts, "value_type", &text)) {
        const uint64_t shape[] = {0, width};
        TRY(array_in_memory(pandas_named_type(text), width ? 2 : 1, shape, "", nullptr, &array));
        return pandas_keep(parts, array, part);
    }
    if (properties_find(facts, "PSEUDOATOM"))
        return fail_broken("it holds pickled Python objects, and nothing is ever unpickled");
    TRY(object_array(dataset, &array));
    TRY(pandas_keep(parts, array_ref(array), part));

    if (properties_get_text(facts, "stored_class", &text) && span_is(text, "bitfield")) {
        TRY(retyped_booleans(part->array, &array));
        TRY(pandas_keep(parts, array, part));
    }
    int is_recoded = 0;
    if (properties_get_text(&parts->group->attributes, "encoding", &text))
        TRY(is_recoded = recoded_array(part->array, text, &array));
    if (is_recoded)
        TRY(pandas_keep(parts, array, part));
    /* A block that is not marked as transposed has a row for each column. */
    double is_transposed = 0;
    if (!properties_get_real(facts, "transposed", &is_transposed) || is_transposed == 0) {
        TRY(array_transpose(part->array, &array));
        TRY(pandas_keep(parts, array, part));
    }
    if (array->rank == 1 ? width > 1 : array->rank != 2 || !width || array->shape[1] != width)
        return fail_broken("its shape does not fit the frame");
    return 0;
}

static int pandas_decode_part(struct parts *parts, struct object *dataset, size_t width,
                              struct part *part)
{
    struct properties facts = {};
    int status = object_attributes(dataset, &facts);
    if (status == 0)
        status = object_describe(dataset, &facts);
    if (status == 0)
        status = pandas_get_name(parts, &facts, &part->name);
    if (status == 0)
        status = pandas_get_time_type(parts, &facts, &part->time_type);
    if (status == 0)
        status = pandas_decode_values(parts, dataset, &facts, width, part);
    properties_free(&facts);
    return status;
}

/* Keeps a lasting failure in the part. */
static int pandas_settle(struct parts *parts, int status, struct part *part)
{
    if (status == 0 || error_is_transient(status))
        return status;
    part->array = nullptr;
    part->error = arena_copy(parts->arena, error_text(), strlen(error_text()));
    return part->error ? 0 : -ENOMEM;
}

int pandas_open_part(struct parts *parts, const char *key, size_t width, struct part *out)
{
    *out = (struct part){};
    TRY(work_check());
    struct object *dataset;
    int status = object_open_path(parts->group->stored, span_of(key), &dataset);
    if (status == -ENOENT)
        return fail_broken("the member %s is missing", key);
    TRY(status);
    status = pandas_decode_part(parts, dataset, width, out);
    object_unref(dataset);
    return pandas_settle(parts, status, out);
}

static int pandas_put_not_a_time(void *, const void *from, size_t count, void *to, struct arena *)
{
    static const int64_t not_a_time = INT64_MIN;
    const char *optional = from;
    for (size_t i = 0; i < count; i++, optional += sizeof not_a_time + 1)
        memcpy((char *)to + i * sizeof not_a_time,
               optional[sizeof not_a_time] ? optional : (const char *)&not_a_time,
               sizeof not_a_time);
    return 0;
}

/* A missing time is NaT, as in any other column. */
static int pandas_unmask_times(struct parts *parts, struct part *part)
{
    struct dtype *times = dtype_number(DTYPE_INT, sizeof(int64_t));
    const struct dtype *type = part->array->type;
    if (!pandas_is_time(part->time_type) || type->kind != DTYPE_OPTIONAL ||
        !dtype_equal(type->base, times))
        return 0;
    struct array *array;
    TRY(array_convert(part->array, times, (struct conversion){.convert = pandas_put_not_a_time},
                      &array));
    return pandas_keep(parts, array, part);
}

/* A level of a MultiIndex is stored as its distinct values, and a code for each row. */
static int pandas_open_level(struct parts *parts, const char *key, size_t level, struct part *out)
{
    char member[2 * KEY_SIZE];
    struct part codes;
    (void)snprintf(member, sizeof member, "%s_label%zu", key, level);
    TRY(pandas_open_part(parts, member, 0, &codes));
    (void)snprintf(member, sizeof member, "%s_level%zu", key, level);
    TRY(pandas_open_part(parts, member, 0, out));
    if (!out->array)
        return 0;
    struct array *labels;
    int status =
        codes.array ? labels_array(codes.array, out->array, &labels) : fail(EIO, "%s", codes.error);
    if (status == 0)
        status = pandas_keep(parts, labels, out);
    if (status == 0)
        status = pandas_unmask_times(parts, out);
    return pandas_settle(parts, status, out);
}

int pandas_open_axis(struct parts *parts, const char *key, struct axis *out)
{
    char attribute[2 * KEY_SIZE];
    (void)snprintf(attribute, sizeof attribute, "%s_variety", key);
    if (!subject_has_text(parts->group, attribute, "multi")) {
        out->count = 1;
        return pandas_open_part(parts, key, 0, out->levels);
    }
    uint64_t count;
    (void)snprintf(attribute, sizeof attribute, "%s_nlevels", key);
    TRY(subject_read_sizes(subject_attribute(parts->group, attribute), attribute, 1, &count));
    if (count < 1 || count > MOST_LEVELS)
        return fail_broken("an index has %" PRIu64 " levels, not 1 to %d", count, MOST_LEVELS);
    out->count = count;
    for (size_t level = 0; level < count; level++)
        TRY(pandas_open_level(parts, key, level, &out->levels[level]));
    return 0;
}
