/* records.h: many records of a compound at once, as cells or as JSON.
 *
 * Numbers are spelt and measured a column at a time, which is several times as quick. */
#pragma once

#include "view/cells.h"

/* True for a compound of few enough fields. */
bool records_can_batch(const struct printer *printer);

/* A line of cells for each record. With a null `style`, a JSON object and a comma. */
void records_append(struct buffer *out, const struct cell_style *style,
                    const struct printer *printer, const char *records, size_t count);

/* What records_append would add. */
int records_measure(const struct cell_style *style, const struct printer *printer,
                    const char *records, size_t count, uint64_t *size);
