/* search_copy.h: the compact copy of a table that searches scan: a sketch of every row. */
#pragma once

#include "table/search_kernel.h"
#include "table/table.h"

/* Start from {}. */
struct compact_copy {
    uint64_t rows;
    size_t dimensions, quads;
    size_t block_count, block_size;
    char *blocks;
    size_t size;    /* of the mapping that `blocks` starts */
    uint8_t *kinds; /* an enum row_kind for each row */
    double *axis;
};

enum row_kind {
    ROW_UNREAD,
    ROW_UNIT,
    ROW_ZERO,
    ROW_NOT_FINITE,
    ROW_SHADOWED /* an earlier row has its key */
};

/* After a failure, another call goes on from the rows that are done. */
int compact_copy_build(struct compact_copy *copy, struct table *table);
void compact_copy_free(struct compact_copy *copy);

static inline struct block *compact_copy_block(const struct compact_copy *copy, size_t index)
{
    return (struct block *)(copy->blocks + index * copy->block_size);
}
