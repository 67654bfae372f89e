/* cells.h: elements of any type, flattened into the columns of .txt, .csv and .tsv.
 *
 * Every cell is written with the separator after it, and ending a line replaces the last one. */
#pragma once

#include "view/printer.h"

/* Each is also its own separator. */
enum dialect {
    DIALECT_TXT = ' ',
    DIALECT_CSV = ',',
    DIALECT_TSV = '\t'
};

struct cell_style {
    enum dialect dialect;
    bool is_aligned; /* cells are padded to their printer's width */
    bool is_alone;   /* a line has only one cell */
};

/* The cells of `count` elements. */
void cells_append(struct buffer *out, const struct cell_style *style, const struct printer *printer,
                  const char *elements, size_t count);

/* The names of a compound's columns, such as pos.x and samples[0]. EFBIG if they are too many. */
int cells_append_names(struct buffer *out, const struct cell_style *style,
                       const struct printer *printer);

/* For a line of at least one cell. */
static inline void cells_end_line(struct buffer *out)
{
    if (!out->failed)
        out->data[out->size - 1] = '\n';
}
