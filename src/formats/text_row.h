/* text_row.h: how a text table is laid out, and one of its lines as a key and values. */
#pragma once

#include "formats/text_fields.h"
#include "formats/window.h"

#define LONGEST_LINE (32 * MIB)

struct text_layout {
    uint64_t start; /* the offset of the first row */
    uint64_t dimensions;
    uint64_t declared_rows; /* if `has_shape` */
    uint64_t lines_before;  /* the first row */
    /* With '\t' a key ends at the first tab; with ' ' it is all before the values. */
    char separator;
    bool has_shape; /* the file starts with "ROWS DIMENSIONS" */
    bool has_keys;
    bool keys_were_ruled_out; /* by the look of the first rows, not by the user */
    bool has_quoted_keys;
    bool is_indented;      /* blanks before a key are not part of it */
    bool has_tabs_in_keys; /* few rows have a tab, and one before a space ends a key */
    char unused[1];
};

struct text_row {
    struct span key; /* still quoted */
    struct span values;
};

/* The causes that these three give do not name the line. */

/* Without its newline. */
int text_read_line(struct window *window, uint64_t offset, struct span *out);

/* Checks the number of values in a trimmed line, but does not parse them. */
int text_row_split(const struct text_layout *layout, struct span line, struct text_row *out);

/* Writes the row's floats to `out`, which may be unaligned. */
int text_row_parse(const struct text_layout *layout, struct span values, void *out);

/* Puts the line's number before the cause of a failure. */
int text_fail_at_line(int status, uint64_t line);
/* Refuses a line that is several, with carriage returns between them. */
int text_fail_carriage_return(void);
