/* text_header.h: tells a text table's row of column names from a row of values. */
#pragma once

#include "formats/text_sample.h"

/* Drops the sample's first line if it names the columns. Fails if there is no telling.
 * `format` is the one that the user named, or nullptr. */
int text_header_skip(const struct format *format, struct text_sample *sample, char separator);
