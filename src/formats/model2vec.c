/* model2vec.c: looks each token's row up and scales it, when it is read. */
#include "formats/model2vec.h"

#include <inttypes.h>

#include "array/value.h"
#include "base/vector.h"
#include "table/row_array.h"

struct shared_array {
    struct row_array rows;
    struct array *stored, *mapping, *weights;
    struct placement placement;
};

static int find_rows(const struct shared_array *array, uint64_t first, size_t count, uint64_t *rows,
                     void *scratch)
{
    struct array *mapping = array->mapping;
    if (mapping)
        TRY(array_read_run(mapping, first, count, scratch, nullptr));
    for (size_t i = 0; i < count; i++) {
        rows[i] = mapping ? value_integer(mapping->type, (char *)scratch + i * mapping->type->size)
                          : first + i;
        if (rows[i] >= array->stored->shape[0])
            return fail(EIO, "token %" PRIu64 " is mapped to row %" PRId64 ", which is not there",
                        first + i, (int64_t)rows[i]);
    }
    return 0;
}

/* Writes floats or doubles, by `value_size`. */
VECTORISED static void scale(const double *restrict values, size_t count, double weight,
                             size_t value_size, char *restrict out)
{
    if (value_size == sizeof(double))
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * sizeof(double), &(double){values[i] * weight}, sizeof(double));
    else
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * sizeof(float), &(float){(float)(values[i] * weight)}, sizeof(float));
}

/* The same result without widening, since the product of two floats is exact as a double. */
VECTORISED static void scale_floats(char *values, size_t count, float weight)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, values + i * sizeof value, sizeof value);
        memcpy(values + i * sizeof value, &(float){value * weight}, sizeof value);
    }
}

static int fill_using(struct shared_array *array, uint64_t first, size_t count, char *out,
                      struct arena *arena)
{
    struct array *stored = array->stored, *weights = array->weights;
    uint64_t *rows = arena_allocate(arena, count * sizeof *rows);
    char *scalars = arena_allocate(arena, count * sizeof(uint64_t));
    const struct array *scaled = &array->rows.array;
    char *gathered = rows_size(stored) == rows_size(scaled)
                         ? out
                         : arena_allocate(arena, count * rows_size(stored));
    double *wide = arena_allocate(arena, stored->shape[1] * sizeof *wide);
    if (!rows || !scalars || !gathered || !wide)
        return -ENOMEM;
    TRY(find_rows(array, first, count, rows, scalars));
    TRY(rows_gather(stored, array->placement, rows, count, gathered));
    if (!weights)
        return 0;
    TRY(array_read_run(weights, first, count, scalars, nullptr));
    bool are_floats = stored->type->kind == DTYPE_FLOAT && stored->type->size == sizeof(float);
    for (size_t i = 0; i < count; i++) {
        double weight;
        values_to_double(weights->type, scalars + i * weights->type->size, 1, &weight);
        if (are_floats && (float)weight == weight) {
            scale_floats(out + i * rows_size(scaled), stored->shape[1], (float)weight);
            continue;
        }
        values_to_double(stored->type, gathered + i * rows_size(stored), stored->shape[1], wide);
        scale(wide, stored->shape[1], weight, scaled->type->size, out + i * rows_size(scaled));
    }
    return 0;
}

static int fill_rows(struct row_array *rows, uint64_t first, size_t count, void *out)
{
    struct arena arena = {};
    int status = fill_using((struct shared_array *)rows, first, count, out, &arena);
    arena_free(&arena);
    return status;
}

static void destroy_rows(struct row_array *rows)
{
    struct shared_array *array = (struct shared_array *)rows;
    array_unref(array->stored);
    array_unref(array->mapping);
    array_unref(array->weights);
}

int model2vec_apply(struct array *mapping, struct array *weights, struct table_parts *parts)
{
    static const struct row_ops ops = {"direct", fill_rows, destroy_rows};
    struct array *stored = parts->vectors;
    if (!mapping && !weights)
        return 0;
    if (mapping && (mapping->rank != 1 || !dtype_is_integer(mapping->type)))
        return fail(EINVAL, "the tensor 'mapping' is not a list of rows");
    uint64_t tokens = mapping ? mapping->count : stored->shape[0];
    if (weights &&
        (weights->rank != 1 || weights->count != tokens || !dtype_is_real(weights->type)))
        return fail(EINVAL, "the tensor 'weights' is not one number for each of %" PRIu64 " tokens",
                    tokens);
    struct dtype *type =
        weights ? dtype_number(DTYPE_FLOAT, MAX(stored->type->size, sizeof(float))) : stored->type;
    struct array *shared;
    TRY(row_array_new(sizeof(struct shared_array), &ops, type, tokens, stored->shape[1], &shared));
    struct shared_array *array = (struct shared_array *)shared;
    array->stored = stored;
    array->placement = parts->placement;
    array->mapping = mapping ? array_ref(mapping) : nullptr;
    array->weights = weights ? array_ref(weights) : nullptr;
    parts->vectors = shared;
    parts->placement = (struct placement){};
    return 0;
}
