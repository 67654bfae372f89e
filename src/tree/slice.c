/* slice.c: NumPy's basic indexing and field selection, from text. */
#include "tree/slice.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdckdint.h>

#include "array/basic.h"
#include "tree/name.h"

static bool is_index_clause(struct span clause)
{
    for (size_t i = 0; i < clause.size; i++)
        if (!strchr("0123456789:,.-+ ", clause.data[i]))
            return false;
    return true;
}

static struct span trim(struct span text)
{
    while (text.size && text.data[0] == ' ')
        text = (struct span){text.data + 1, text.size - 1};
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

/* Saturates, since a bound past the end of an axis means its end. */
static int parse_integer(struct span text, int64_t *out)
{
    size_t first = text.size && (text.data[0] == '-' || text.data[0] == '+');
    size_t at = first;
    int64_t value = 0;
    for (; at < text.size && isdigit((unsigned char)text.data[at]); at++)
        if (ckd_mul(&value, value, 10) || ckd_add(&value, value, text.data[at] - '0'))
            value = INT64_MAX;
    if (at == first || at < text.size)
        return fail(ENOENT, "'%.*s' is not a whole number; write a slice like @7 or @10:20,::2",
                    SPAN_ARGS(text));
    *out = text.data[0] == '-' ? -value : value;
    return 0;
}

/* Leaves `out` as it is if the bound is left out. */
static int parse_bound(struct span text, int64_t length, int64_t *out)
{
    if (text.size == 0)
        return 0;
    int64_t value = 0;
    TRY(parse_integer(text, &value));
    *out = value < 0 ? MAX(value + length, 0) : MIN(value, length);
    return 0;
}

static int parse_range(struct span item, int64_t length, struct range *out)
{
    struct span parts[3] = {};
    struct span rest = item;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        span_next_part(&rest, ':', &parts[i]);
    if (rest.data)
        return fail(ENOENT, "'%.*s' has more than START:STOP:STEP", SPAN_ARGS(item));
    int64_t start = 0;
    int64_t stop = length;
    int64_t step = 1;
    TRY(parse_bound(trim(parts[0]), length, &start));
    TRY(parse_bound(trim(parts[1]), length, &stop));
    if (trim(parts[2]).size)
        TRY(parse_integer(trim(parts[2]), &step));
    if (step <= 0)
        return fail(ENOENT, "the step of '%.*s' must be positive", SPAN_ARGS(item));
    uint64_t count = stop > start ? divide_up((uint64_t)(stop - start), (uint64_t)step) : 0;
    /* A step that is never taken must not overflow when slices are composed. */
    *out = (struct range){count ? (uint64_t)start : 0, count, count > 1 ? (uint64_t)step : 1};
    return 0;
}

static int parse_index(struct span item, int axis, int64_t length, struct range *out)
{
    int64_t index = 0;
    TRY(parse_integer(item, &index));
    if (index >= length || index < -length)
        return fail(ENOENT, "index %.*s is out of range for axis %d, which has length %" PRId64,
                    SPAN_ARGS(item), axis, length);
    *out = (struct range){(uint64_t)(index < 0 ? index + length : index), 1, 1};
    return 0;
}

/* Finds how many axes an ellipsis stands for. */
static int count_spare_axes(struct span items, int rank, int *out)
{
    size_t indexes = 0;
    size_t ellipses = 0;
    for (struct span item; span_next_part(&items, ',', &item);)
        *(span_is(trim(item), "...") ? &ellipses : &indexes) += 1;
    if (ellipses > 1)
        return fail(ENOENT, "a slice can have only one '...'");
    if (indexes > (size_t)rank)
        return fail(ENOENT, "too many indexes: %zu for %d dimensions", indexes, rank);
    *out = rank - (int)indexes;
    return 0;
}

static int apply_indexes(struct array *base, struct span items, struct array **out)
{
    if (span_ends_with(items, ","))
        items.size--;
    int spare = 0;
    TRY(count_spare_axes(items, base->rank, &spare));
    struct selection selection;
    selection_all(&selection, base->rank, base->shape);
    uint32_t dropped = 0;
    int axis = 0;
    for (struct span item; span_next_part(&items, ',', &item);) {
        item = trim(item);
        if (span_is(item, "...")) {
            axis += spare;
            continue;
        }
        int64_t length = (int64_t)MIN(base->shape[axis], INT64_MAX);
        if (memchr(item.data, ':', item.size)) {
            TRY(parse_range(item, length, &selection.axes[axis]));
        } else {
            TRY(parse_index(item, axis, length, &selection.axes[axis]));
            dropped |= UINT32_C(1) << axis;
        }
        axis++;
    }
    return array_slice(base, &selection, dropped, out);
}

static int unescape_field(struct span *name, struct arena *arena)
{
    struct buffer storage = {};
    *name = name_unescape_field(*name, &storage);
    int status = buffer_status(&storage);
    if (status == 0 && storage.size)
        status = arena_keep(arena, name);
    buffer_free(&storage);
    return status;
}

int slice_split_fields(struct span clause, struct field_names *out)
{
    size_t count = 1;
    for (size_t i = 0; i < clause.size; i++)
        count += clause.data[i] == ',';
    out->items = allocate(count, sizeof *out->items);
    if (!out->items)
        return -ENOMEM;
    for (; span_next_part(&clause, ',', &out->items[out->count]); out->count++)
        TRY(unescape_field(&out->items[out->count], &out->unescaped));
    return 0;
}

void slice_free_fields(struct field_names *names)
{
    free(names->items);
    arena_free(&names->unescaped);
}

static int apply_fields(struct array *base, struct span clause, struct array **out)
{
    if (base->type->kind != DTYPE_COMPOUND)
        return fail(ENOENT,
                    "'%.*s' is not a slice like @7 or @10:20,::2, and the dataset has no fields",
                    SPAN_ARGS(clause));
    if (dtype_find_member(base->type, clause))
        return array_pick_fields(base, &clause, 1, out);
    struct field_names names = {};
    int status = slice_split_fields(clause, &names);
    if (status == 0)
        status = array_pick_fields(base, names.items, names.count, out);
    slice_free_fields(&names);
    return status;
}

static int apply_clause(struct array **array, struct span clause)
{
    if (clause.size == 0)
        return fail(ENOENT, "nothing follows an @; write a slice like @7 or @10:20,::2");
    struct array *base = *array, *next = base;
    TRY(is_index_clause(clause) ? apply_indexes(base, clause, &next)
                                : apply_fields(base, clause, &next));
    *array = next;
    array_unref(base);
    return 0;
}

int slice_apply(struct array *base, struct span clauses, const char *used, struct array **out)
{
    struct array *array;
    TRY(array_unfold(base, &array));
    int status = 0;
    for (struct span clause; status == 0 && span_next_part(&clauses, '@', &clause);)
        if (clause.data != used)
            status = apply_clause(&array, clause);
    if (status < 0)
        array_unref(array);
    else
        *out = array;
    return status;
}

struct span slice_first_fields(struct span clauses)
{
    for (struct span clause; span_next_part(&clauses, '@', &clause);)
        if (!is_index_clause(clause))
            return clause;
    return (struct span){};
}
