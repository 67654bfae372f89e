/* rows.h: reads scattered rows of a matrix. */
#pragma once

#include "array/array.h"
#include "source/file.h"

/* Where a matrix lies in a file just as it does in memory, at any alignment. Its rows are then
 * copied from a mapping, which spares a system call for each. */
struct placement {
    struct file *file; /* borrowed from the matrix; nullptr if it lies nowhere like that */
    uint64_t offset;
};

/* The matrix in its file's mapping, or nullptr if it lies in none or the file cannot be mapped.
 * What is read there counts only once file_verify has passed. */
const char *rows_map(const struct array *matrix, struct placement placement);

/* Starts to fetch a row of a mapping. */
void rows_prefetch(const char *row, size_t size);

/* Writes each of `rows`, which are in bounds, densely to `out`. */
int rows_gather(struct array *matrix, struct placement placement, const uint64_t *rows,
                size_t count, void *out);

static inline struct range rows_all_columns(const struct array *matrix)
{
    return (struct range){0, matrix->shape[1], 1};
}

static inline size_t rows_size(const struct array *matrix)
{
    return matrix->shape[1] * matrix->type->size;
}
