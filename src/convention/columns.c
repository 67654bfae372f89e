/* columns.c: arrays of one shape, side by side as a compound. */
#include "array/cache.h"
#include "base/work.h"
#include "convention/decoders.h"

struct field {
    struct array *array;
    bool is_in_block;
    uint64_t position;
    size_t offset; /* in a record */
};

/* Fields are sorted by array and position, so that those of one block are read together. */
struct columns {
    struct array array;
    size_t count;
    struct field fields[];
};

/* Sets `out` to one read of the fields from `first` on, and returns how many it serves. */
static size_t columns_select(const struct columns *columns, size_t first,
                             const struct selection *selection, struct selection *out)
{
    const struct field *fields = columns->fields + first;
    *out = *selection;
    if (!fields->is_in_block)
        return 1;
    size_t count = 1;
    while (first + count < columns->count && fields[count].array == fields->array &&
           fields[count].position == fields->position + count)
        count++;
    out->axes[out->rank++] = (struct range){fields->position, count, 1};
    return count;
}

static int columns_read_fields(const struct columns *columns, const struct field *fields,
                               size_t count, const struct selection *selection, char *out,
                               struct arena *arena)
{
    size_t item_size = fields->array->type->size;
    size_t size = selection_count(selection) * item_size;
    char *values = cache_borrow(size);
    if (!values)
        return -ENOMEM;
    int status = array_read(fields->array, selection, values, arena);
    struct box_copy box = {.rank = 1,
                           .count = {selection_count(selection) / count},
                           .from_stride = {count * item_size},
                           .to_stride = {columns->array.type->size}};
    for (size_t i = 0, end; status == 0 && i < count; i = end) {
        /* Neighbours in the block that are neighbours in a record too move as one. */
        for (end = i + 1; end < count && fields[end].offset == fields[end - 1].offset + item_size;)
            end++;
        box.item_size = (end - i) * item_size;
        box_copy_run(&box, values + i * item_size, out + fields[i].offset);
    }
    cache_return(values, size);
    return status;
}

static const char *columns_name(const struct columns *columns, const struct field *field)
{
    const struct dtype_member *member = columns->array.type->members;
    while (member->offset != field->offset)
        member++;
    return member->name;
}

static int columns_read(struct array *array, const struct selection *selection, void *out,
                        struct arena *arena)
{
    const struct columns *columns = (struct columns *)array;
    for (size_t first = 0; first < columns->count;) {
        TRY(work_check());
        const struct field *fields = columns->fields + first;
        struct selection part;
        size_t count = columns_select(columns, first, selection, &part);
        TRY(fail_within(columns_read_fields(columns, fields, count, &part, out, arena), "%s",
                        columns_name(columns, fields)));
        first += count;
    }
    return 0;
}

static void columns_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    const struct columns *columns = (struct columns *)array;
    for (size_t first = 0; first < columns->count;) {
        struct array *source = columns->fields[first].array;
        struct selection part;
        first += columns_select(columns, first, selection, &part);
        array_plan(source, &part, plan);
    }
}

static void columns_destroy(struct array *array)
{
    struct columns *columns = (struct columns *)array;
    for (size_t i = 0; i < columns->count; i++)
        array_unref(columns->fields[i].array);
}

static int columns_compare_fields(const void *left, const void *right)
{
    const struct field *a = left;
    const struct field *b = right;
    if (a->array != b->array)
        return (uintptr_t)a->array < (uintptr_t)b->array ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static int columns_type(const struct column *columns, size_t count, struct dtype **out)
{
    struct dtype_member *members = allocate(count, sizeof *members);
    if (!members)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        members[i] = (struct dtype_member){.name = columns[i].name, .type = columns[i].array->type};
    int status = dtype_new_compound(members, count, out);
    free(members);
    return status;
}

int columns_array(const struct column *columns, size_t count, struct array **out)
{
    static const struct array_ops ops = {columns_read, columns_plan, columns_destroy};
    struct dtype *type;
    TRY(columns_type(columns, count, &type));
    int rank = columns->array->rank - columns->is_in_block;
    int status = array_new(sizeof(struct columns) + count * sizeof(struct field), &ops, type, rank,
                           columns->array->shape, out);
    dtype_unref(type);
    TRY(status);

    struct columns *result = (struct columns *)*out;
    result->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &columns[i];
        result->fields[i] = (struct field){array_ref(column->array), column->is_in_block,
                                           column->position, result->array.type->members[i].offset};
        result->array.is_slow |= column->array->is_slow;
        for (int axis = 0; axis < rank; axis++)
            result->array.tile[axis] = MAX(result->array.tile[axis], column->array->tile[axis]);
    }
    qsort(result->fields, count, sizeof(struct field), columns_compare_fields);
    return 0;
}
