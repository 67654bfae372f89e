/* unknown.c: the vector that stands in for a key that a table does not have. */
#include "table/unknown.h"

#include "array/scan.h"
#include "array/value.h"
#include "base/threads.h"
#include "table/narrow.h"
#include "table/table.h"

#define KEY_PREFIX "key:"

enum {
    MEAN_PIECE = 1 << 18 /* values; fixed, so that the sum does not depend on the threads */
};

int unknown_parse(const char *choice, enum unknown_policy *out)
{
    if (strcmp(choice, "error") == 0)
        *out = UNKNOWN_ERROR;
    else if (strcmp(choice, "zero") == 0)
        *out = UNKNOWN_ZERO;
    else if (strcmp(choice, "mean") == 0)
        *out = UNKNOWN_MEAN;
    else if (strcmp(choice, "subwords") == 0)
        *out = UNKNOWN_SUBWORDS;
    else if (span_starts_with(span_of(choice), KEY_PREFIX))
        *out = UNKNOWN_KEY;
    else
        return fail(EINVAL, "--unknown takes error, zero, mean, key:KEY or subwords");
    return 0;
}

static int apply_choice(struct table *table)
{
    struct unknown *unknown = &table->unknown;
    TRY(unknown_parse(unknown->choice, &unknown->policy));
    if (unknown->policy == UNKNOWN_SUBWORDS && !table->parts.subwords.ngrams)
        return fail(EINVAL, "the table has no subwords; only a fastText model does");
    if (unknown->policy == UNKNOWN_MEAN && table->rows == 0)
        return fail(EINVAL, "the table has no rows to take the mean of");
    if (unknown->policy != UNKNOWN_KEY)
        return 0;
    struct span key = span_of(unknown->choice + strlen(KEY_PREFIX));
    TRY(keys_find(table->parts.keys, &key, 1, &unknown->row));
    if (unknown->row == KEY_UNKNOWN)
        return fail(EINVAL, "the table has no key \"%.*s\"", SPAN_ARGS(key));
    return 0;
}

int unknown_choose(struct table *table)
{
    const struct {
        const char *choice, *origin;
    } layers[] = {
        {table->file->settings->unknown, "--unknown"},
        {table->parts.unknown, "the file's attribute unknown ="},
        {table->parts.subwords.ngrams ? "subwords" : "error", "the default"},
    };
    size_t layer = 0;
    while (!layers[layer].choice)
        layer++;
    table->unknown.choice = layers[layer].choice;
    return fail_within(apply_choice(table), "%s %s", layers[layer].origin, layers[layer].choice);
}

int unknown_fail(struct span key)
{
    return fail(ENOENT, "unknown key \"%.*s\"", SPAN_ARGS(key));
}

struct mean {
    struct table *table;
    uint64_t piece_rows;
    size_t window;
    double *total;
    double *scratch; /* for each slot of the window, a piece's sum and then one row */
};

static double *sum_of_piece(const struct mean *mean, size_t piece)
{
    return mean->scratch + piece % mean->window * 2 * mean->table->dimensions;
}

static int add_rows(void *context, const void *values, uint64_t first, size_t count)
{
    const struct mean *mean = context;
    const struct dtype *type = mean->table->parts.vectors->type;
    size_t dimensions = mean->table->dimensions;
    double *sum = sum_of_piece(mean, first / dimensions / mean->piece_rows);
    double *row = sum + dimensions;
    memset(sum, 0, dimensions * sizeof *sum);
    for (size_t at = 0; at < count; at += dimensions) {
        values_to_double(type, (const char *)values + at * type->size, dimensions, row);
        for (size_t i = 0; i < dimensions; i++)
            sum[i] += row[i];
    }
    return 0;
}

static int sum_piece(void *context, size_t piece)
{
    const struct mean *mean = context;
    const struct table *table = mean->table;
    uint64_t first = piece * mean->piece_rows;
    uint64_t rows = MIN(mean->piece_rows, table->rows - first);
    return scan_run(table->parts.vectors, first * table->dimensions, rows * table->dimensions,
                    add_rows, context);
}

static int add_piece(void *context, size_t piece)
{
    const struct mean *mean = context;
    const double *sum = sum_of_piece(mean, piece);
    for (size_t i = 0; i < mean->table->dimensions; i++)
        mean->total[i] += sum[i];
    return 0;
}

static int find_mean(void *context)
{
    struct table *table = context;
    size_t dimensions = table->dimensions;
    if (!table->unknown.mean)
        table->unknown.mean = allocate(1, rows_size(table->parts.vectors));
    struct mean mean = {.table = table,
                        .piece_rows = divide_up(MEAN_PIECE, dimensions),
                        .window = 2 * (size_t)threads_count()};
    mean.total = allocate((2 * mean.window + 1) * dimensions, sizeof(double));
    int status = mean.total && table->unknown.mean ? 0 : -ENOMEM;
    if (status == 0) {
        mean.scratch = mean.total + dimensions;
        status = threads_pipeline(divide_up(table->rows, mean.piece_rows), mean.window, sum_piece,
                                  add_piece, &mean);
    }
    if (status == 0) {
        for (size_t i = 0; i < dimensions; i++)
            mean.total[i] /= (double)table->rows;
        narrow_values(table->parts.vectors->type, mean.total, dimensions, table->unknown.mean);
    }
    free(mean.total);
    return status;
}

int unknown_compose(const struct table *table, struct span key, double *vector)
{
    float *composed = allocate_uninitialised(table->dimensions, sizeof *composed);
    if (!composed)
        return -ENOMEM;
    int status = subwords_compose(&table->parts.subwords, &key, 1, false, composed);
    for (size_t i = 0; status == 0 && i < table->dimensions; i++)
        vector[i] = composed[i];
    free(composed);
    return status;
}

static int write_composed(const struct table *table, struct span key, void *out)
{
    double *vector = allocate_uninitialised(table->dimensions, sizeof *vector);
    if (!vector)
        return -ENOMEM;
    int status = unknown_compose(table, key, vector);
    if (status == 0)
        narrow_values(table->parts.vectors->type, vector, table->dimensions, out);
    free(vector);
    return status;
}

int unknown_vector(struct table *table, struct span key, void *out)
{
    struct array *vectors = table->parts.vectors;
    struct unknown *unknown = &table->unknown;
    switch (unknown->policy) {
    case UNKNOWN_ZERO:
        memset(out, 0, rows_size(vectors));
        return 0;
    case UNKNOWN_MEAN:
        TRY(once_run(&unknown->averaged, find_mean, table));
        memcpy(out, unknown->mean, rows_size(vectors));
        return 0;
    case UNKNOWN_KEY:
        return array_read_run(vectors, unknown->row * table->dimensions, table->dimensions, out,
                              nullptr);
    case UNKNOWN_SUBWORDS:
        return write_composed(table, key, out);
    default:
        return unknown_fail(key);
    }
}
