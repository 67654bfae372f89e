/* json_value.h: elements of any type as JSON. */
#pragma once

#include "view/printer.h"

void json_append_value(struct buffer *out, const struct printer *printer, const char *element);

/* Appends the elements [first, first + count) of an array of `shape`, each followed by the comma
 * and the brackets that lead to the next. The outermost brackets are left to the caller. */
void json_append_run(struct buffer *out, const struct printer *printer, const char *elements,
                     int rank, const uint64_t *shape, uint64_t first, size_t count);

/* What json_append_run would add, for a printer with a numeral. */
uint64_t json_measure_run(const struct printer *printer, const char *elements, int rank,
                          const uint64_t *shape, uint64_t first, size_t count);
