/* row_index.h: where the rows of a file lie and what their keys are, from a scan or from the cache.
 *
 * A cached index is loaded a block at a time, when first needed. If a block turns out damaged or
 * gone, the file is scanned again behind the reader, who notices only the delay. */
#pragma once

#include "base/progress.h"
#include "table/keys.h"

/* Where a row's values lie. */
struct row_place {
    uint64_t offset;
    uint32_t size;
    uint32_t line; /* in a text file, from 1 */
};

/* What a scan finds. It may leave either list empty. */
struct row_list {
    struct buffer places; /* of struct row_place */
    struct key_list keys;
    uint64_t end; /* the offset after the last row */
};

struct scanner {
    const char *name;
    /* Must give the same result whenever the file and the layout are the same. */
    int (*scan)(struct file *file, const void *layout, struct progress *progress,
                struct row_list *out);
    size_t layout_size; /* a layout is plain data without padding, compared by its bytes */
};

struct row_index;

/* Copies `layout`. Sets `*keys` to nullptr if the scan finds none. */
int row_index_open(struct file *file, const struct scanner *scanner, const void *layout,
                   struct keys **keys, struct row_index **out);
struct row_index *row_index_ref(struct row_index *index);
void row_index_unref(struct row_index *index);

const void *row_index_layout(const struct row_index *index);
uint64_t row_index_count(const struct row_index *index);
uint64_t row_index_end(const struct row_index *index);

/* The places of these rows, which live as long as the index. */
int row_index_places(struct row_index *index, uint64_t first, size_t count,
                     const struct row_place **out);
