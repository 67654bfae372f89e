/* pandas.c: frames and series in pandas' fixed layout.
 *
 * A frame's columns lie in blocks of one type each, with their names beside them. */
#include <inttypes.h>
#include <stdio.h>

#include "array/value.h"
#include "base/number.h"
#include "convention/pandas_parts.h"

/* The names along one axis, and where each is stored once that is known. */
struct labels {
    size_t count;
    struct label {
        struct span name;
        struct column column;
        const struct part *block;
    } *items;
};

static int pandas_recognise_group(struct subject *group)
{
    if (!subject_has_text(group, "pandas_type", "frame") &&
        !subject_has_text(group, "pandas_type", "series"))
        return 0;
    subject_use(group, "pandas_type");
    return subject_claim_group(group, GROUP_FRAME, "frame");
}

static void pandas_append_label(const struct dtype *type, const char *element, struct buffer *out)
{
    if (type->kind == DTYPE_OPTIONAL) {
        if (!element[type->base->size])
            return;
        type = type->base;
    }
    char number[NUMBER_ROOM];
    struct span text = {number, 0};
    if (dtype_is_text(type)) {
        text = value_span(type, element);
    } else if (type->kind == DTYPE_BOOL) {
        text = span_of(*element ? "True" : "False");
    } else if (type->kind == DTYPE_INT) {
        text.size = number_print_signed(number, (int64_t)value_integer(type, element)) - number;
    } else if (type->kind == DTYPE_UINT) {
        text.size = number_print_unsigned(number, value_integer(type, element)) - number;
    } else if (type->kind == DTYPE_FLOAT) {
        double real;
        values_to_double(type, element, 1, &real);
        text.size = number_print_double(number, real) - number;
    }
    buffer_append(out, text.data, text.size);
}

/* Makes text of each entry of an axis of column names, with dots between its levels. */
static int pandas_name_labels(const struct axis *axis, struct arena *arena, struct labels *out)
{
    void *values[MOST_LEVELS];
    for (size_t level = 0; level < axis->count; level++) {
        struct array *array = axis->levels[level].array;
        if (!array)
            return fail(EIO, "the column names: %s", axis->levels[level].error);
        if (array->count > MOST_COLUMNS || array->count * array->type->size > 64 * MIB ||
            array->count != axis->levels->array->count)
            return fail_broken("the column names are too many, or their levels differ in length");
        TRY(array_load(array, arena, &values[level]));
        out->count = array->count;
    }
    out->items = arena_allocate(arena, (out->count + 1) * sizeof *out->items);
    struct buffer name = {};
    int status = out->items ? 0 : -ENOMEM;
    for (size_t i = 0; status == 0 && i < out->count; i++) {
        name.size = 0;
        for (size_t level = 0; level < axis->count; level++) {
            const struct dtype *type = axis->levels[level].array->type;
            buffer_append(&name, ".", level > 0);
            pandas_append_label(type, (char *)values[level] + i * type->size, &name);
        }
        const char *text = buffer_text(&name) ? arena_copy(arena, name.data, name.size) : nullptr;
        out->items[i] = (struct label){.name = {text, name.size}};
        status = text ? 0 : -ENOMEM;
    }
    buffer_free(&name);
    return status;
}

static int pandas_read_labels(struct parts *parts, const char *key, struct labels *out)
{
    struct axis axis;
    *out = (struct labels){};
    TRY(pandas_open_axis(parts, key, &axis));
    return pandas_name_labels(&axis, parts->arena, out);
}

static int pandas_compare_labels(const void *left, const void *right)
{
    return strcmp((*(struct label *const *)left)->name.data,
                  (*(struct label *const *)right)->name.data);
}

/* Tells each of the block's columns, among the `sorted` ones of the frame, where it lies. */
static int pandas_place_block(struct parts *parts, uint64_t number, struct label **sorted,
                              size_t count)
{
    char key[KEY_SIZE];
    struct labels items;
    (void)snprintf(key, sizeof key, "block%" PRIu64 "_items", number);
    TRY(pandas_read_labels(parts, key, &items));
    struct part *block = arena_allocate(parts->arena, sizeof *block);
    if (!block)
        return -ENOMEM;
    (void)snprintf(key, sizeof key, "block%" PRIu64 "_values", number);
    TRY(pandas_open_part(parts, key, items.count, block));

    for (size_t i = 0; i < items.count; i++) {
        const struct label *item = &items.items[i];
        struct label **found =
            bsearch(&item, sorted, count, sizeof(struct label *), pandas_compare_labels);
        if (!found || (*found)->block)
            return fail_broken("the column %s is stored twice, or not declared", item->name.data);
        (*found)->block = block;
        (*found)->column = (struct column){.array = block->array,
                                           .is_in_block = block->array && block->array->rank == 2,
                                           .position = i};
    }
    return 0;
}

static int pandas_find_columns(struct parts *parts, struct labels *columns)
{
    uint64_t blocks;
    TRY(subject_read_sizes(subject_attribute(parts->group, "nblocks"), "nblocks", 1, &blocks));
    columns->count = 0;
    if (!blocks) /* pandas pickles an empty list of names */
        return 0;
    TRY(pandas_read_labels(parts, "axis0", columns));
    if (blocks > columns->count + 1)
        return fail_broken("there are more blocks than columns");
    struct label **sorted =
        arena_allocate(parts->arena, (columns->count + 1) * sizeof(struct label *));
    if (!sorted)
        return -ENOMEM;
    for (size_t i = 0; i < columns->count; i++)
        sorted[i] = &columns->items[i];
    qsort(sorted, columns->count, sizeof(struct label *), pandas_compare_labels);
    for (size_t i = 1; i < columns->count; i++)
        if (span_equal(sorted[i - 1]->name, sorted[i]->name))
            return fail_broken("two columns are named %s, if levels are joined with dots",
                               sorted[i]->name.data);
    for (uint64_t number = 0; number < blocks; number++)
        TRY(pandas_place_block(parts, number, sorted, columns->count));
    return 0;
}

/* `name` ends in a NUL. */
static int pandas_add(struct frame *frame, struct span name, const struct part *part,
                      struct column column)
{
    if (!part)
        return fail_broken("the column %.*s is in no block", SPAN_ARGS(name));
    if (part->time_type.size)
        properties_add_text(&frame->times, name.data, part->time_type);
    TRY(properties_status(&frame->times));
    if (!part->array)
        error_set("%s", part->error);
    return frame_add(frame, name, column);
}

static bool pandas_has_label(const struct labels *labels, struct span name)
{
    for (size_t i = 0; i < labels->count; i++)
        if (span_equal(labels->items[i].name, name))
            return true;
    return false;
}

/* Makes up the name that reset_index would, with underscores until nothing else has it. */
static int pandas_name_level(size_t level, const struct labels *columns, struct labels *index,
                             struct arena *arena)
{
    struct buffer text = {};
    buffer_printf(&text, "level_%zu", level);
    while (buffer_text(&text) && (pandas_has_label(columns, buffer_span(&text)) ||
                                  pandas_has_label(index, buffer_span(&text))))
        buffer_append(&text, "_", 1);
    struct span *name = &index->items[level].name;
    *name = buffer_span(&text);
    int status = buffer_status(&text) < 0 ? -ENOMEM : arena_keep(arena, name);
    buffer_free(&text);
    return status;
}

/* A level keeps its own name unless a column or an earlier level has it. */
static int pandas_add_index(struct parts *parts, const char *key, const struct labels *columns,
                            struct frame *frame)
{
    struct axis axis;
    TRY(pandas_open_axis(parts, key, &axis));
    struct label items[MOST_LEVELS];
    struct labels index = {0, items};
    for (; index.count < axis.count; index.count++) {
        struct span name = axis.levels[index.count].name;
        if (!name.size && axis.count == 1)
            name = span_of("index");
        bool is_taken = pandas_has_label(columns, name) || pandas_has_label(&index, name);
        items[index.count] = (struct label){.name = is_taken || !name.size ? span_of("") : name};
    }
    for (size_t level = 0; level < axis.count; level++) {
        const struct part *part = &axis.levels[level];
        if (!items[level].name.size)
            TRY(pandas_name_level(level, columns, &index, parts->arena));
        TRY(pandas_add(frame, items[level].name, part, (struct column){.array = part->array}));
    }
    return 0;
}

static int pandas_add_columns(struct parts *parts, struct frame *frame)
{
    struct part values;
    struct label only = {.name = span_of("values"), .block = &values};
    struct labels columns = {1, &only};
    bool is_series = subject_has_text(parts->group, "pandas_type", "series");
    if (is_series) {
        TRY(pandas_open_part(parts, "values", 0, &values));
        TRY(pandas_get_name(parts, &parts->group->attributes, &only.name));
        only.column.array = values.array;
    } else {
        TRY(pandas_find_columns(parts, &columns));
    }
    TRY(pandas_add_index(parts, is_series ? "index" : "axis1", &columns, frame));
    for (size_t i = 0; i < columns.count; i++) {
        const struct label *label = &columns.items[i];
        TRY(pandas_add(frame, label->name, label->block, label->column));
    }
    return 0;
}

static int pandas_group_columns(struct subject *group, struct frame *frame)
{
    struct parts parts = {.group = group, .arena = &frame->text};
    int status = pandas_add_columns(&parts, frame);
    pandas_close_parts(&parts);
    return status;
}

const struct convention pandas_convention = {
    .name = "pandas",
    .recognise_group = pandas_recognise_group,
    .group_columns = pandas_group_columns,
};
