/* text_header.h: tells a text table's row of column names from a row of values. */
#pragma once

#include "formats/text_sample.h"

/* Drops the sample's first line if it names the columns. Fails if there is no telling. */
int text_header_skip(struct text_sample *sample, char separator);
