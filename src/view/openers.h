/* openers.h: the views, for the registry in view.c. Each is a `struct view`'s `open`. */
#pragma once

#include "view/view.h"

typedef int view_opener(struct array *array, struct text_style style, struct encoder **out);

view_opener bin_open, npy_open, txt_open, csv_open, tsv_open, json_open, png_open;

/* One JSON value to a line, which is the bare name of a type that has no flat bytes. */
int json_lines_open(struct array *array, struct encoder **out);
