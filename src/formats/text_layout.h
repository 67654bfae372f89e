/* text_layout.h: works out how a text table is laid out, from its first lines. */
#pragma once

#include "formats/format.h"
#include "formats/text_row.h"

/* `format` is the one that the user named, or nullptr. Refuses a file that is no table. */
int text_layout_find(const struct format *format, const struct input *input,
                     struct text_layout *out);
