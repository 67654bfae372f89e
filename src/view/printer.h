/* printer.h: a type made ready for printing: a tree of the same shape, with all that the text views
 * and JSON would otherwise work out for each element. */
#pragma once

#include "array/value.h"
#include "view/numeral.h"

struct printer {
    const struct dtype *type;      /* borrowed */
    const struct numeral *numeral; /* nullptr unless it is a plain number */
    size_t offset;                 /* within its compound */
    struct buffer key;             /* within its compound: "name": in JSON */
    /* One for each field of a compound, or one for the `base` of any other type that has one. */
    struct printer *children;
    size_t repeat;               /* how often an ARRAY or a COMPLEX holds its child */
    struct dtype_member *labels; /* of an enum, sorted by value */

    uint64_t columns; /* in the text views */
    size_t width;     /* of its column in .txt, if it is one column; text may be wider */
    size_t row_size;  /* of all its columns in .txt, with separators; 0 unless all are numbers */
};

/* `printer` starts from {}, and must be released after a failure too. */
int printer_build(struct printer *printer, const struct dtype *type);
void printer_release(struct printer *printer);

/* The name of an enum's value, or nullptr if it has none. */
const char *printer_label(const struct printer *printer, const void *element);

/* For an OPTIONAL. */
static inline bool printer_is_present(const struct printer *printer, const char *element)
{
    return element[printer->type->size - 1] != 0;
}
