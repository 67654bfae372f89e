/* table.c: a matrix with a key for each row, whatever format it came from. */
#include "table/table.h"

#include <inttypes.h>

#include "array/scan.h"
#include "array/value.h"
#include "table/search.h"

void table_parts_free(struct table_parts *parts)
{
    array_unref(parts->vectors);
    object_unref(parts->dataset);
    keys_unref(parts->keys);
    array_unref(parts->subwords.ngrams);
    free(parts->unknown);
    buffer_free(&parts->warnings);
    *parts = (struct table_parts){};
}

static int check_vectors(const struct array *vectors)
{
    if (vectors->rank != 2)
        return fail(EINVAL, "the vectors must have 2 axes, not %d", vectors->rank);
    if (!dtype_is_real(vectors->type))
        return fail(EINVAL, "the vectors must hold integers or floats");
    if (vectors->shape[1] == 0 || vectors->shape[1] > TABLE_MOST_DIMENSIONS)
        return fail(EINVAL, "the vectors have %" PRIu64 " dimensions; a table has 1 to %" PRIu64,
                    vectors->shape[1], TABLE_MOST_DIMENSIONS);
    return 0;
}

int table_check_key_count(uint64_t keys, uint64_t rows)
{
    if (keys != rows)
        return fail(EINVAL, "there are %" PRIu64 " keys for %" PRIu64 " rows; each row needs one",
                    keys, rows);
    return 0;
}

static int set_up(struct table *table)
{
    struct table_parts *parts = &table->parts;
    TRY(buffer_status(&parts->warnings));
    TRY(check_vectors(parts->vectors));
    table->rows = parts->vectors->shape[0];
    table->dimensions = parts->vectors->shape[1];
    TRY(subwords_check(&parts->subwords, table->dimensions));
    if (!parts->keys)
        TRY(keys_numbered(table->rows, &parts->keys));
    TRY(table_check_key_count(keys_count(parts->keys), table->rows));
    TRY(keys_array(parts->keys, &table->key_array));
    TRY(unknown_choose(table));
    return search_new(&table->search);
}

int table_new(struct file *file, struct table_parts *parts, struct table **out)
{
    struct table *table = allocate(1, sizeof *table);
    if (!table) {
        table_parts_free(parts);
        return -ENOMEM;
    }
    table->file = file_ref(file);
    table->parts = *parts;
    *parts = (struct table_parts){};
    int status = set_up(table);
    if (status < 0)
        table_unref(table);
    else
        *out = table;
    return status;
}

struct table *table_ref(struct table *table)
{
    refs_take(&table->refs);
    return table;
}

void table_unref(struct table *table)
{
    if (!table || !refs_drop(&table->refs))
        return;
    search_free(table->search);
    free(table->unknown.mean);
    array_unref(table->key_array);
    table_parts_free(&table->parts);
    file_unref(table->file);
    free(table);
}

bool table_next_warning(const struct table *table, size_t *position, struct span *out)
{
    const struct buffer *text = &table->parts.warnings;
    if (*position >= text->size)
        return false;
    *out = (struct span){text->data + *position, text->size - *position};
    const char *newline = memchr(out->data, '\n', out->size);
    if (newline)
        out->size = newline - out->data;
    *position += out->size + 1;
    return true;
}

struct widening {
    const struct dtype *type;
    double *vector;
};

static int widen(void *context, const void *values, uint64_t, size_t count)
{
    const struct widening *widening = context;
    values_to_double(widening->type, values, count, widening->vector);
    return 0;
}

int table_query_vector(struct table *table, struct span key, uint64_t *row, double *vector)
{
    struct array *vectors = table->parts.vectors;
    TRY(keys_find(table->parts.keys, &key, 1, row));
    if (*row == KEY_UNKNOWN && !table->parts.subwords.ngrams)
        return unknown_fail(key);
    if (!vector)
        return 0;
    if (*row == KEY_UNKNOWN)
        return unknown_compose(table, key, vector);
    return scan_run(vectors, *row * table->dimensions, table->dimensions, widen,
                    &(struct widening){vectors->type, vector});
}

int table_find(struct table *table, const struct span *keys, size_t count, uint64_t *rows,
               size_t *found)
{
    *found = 0;
    TRY(keys_find(table->parts.keys, keys, count, rows));
    for (; *found < count; ++*found)
        if (rows[*found] == KEY_UNKNOWN && table->unknown.policy == UNKNOWN_ERROR)
            return unknown_fail(keys[*found]);
    return 0;
}
