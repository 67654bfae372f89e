/* keys_file.h: files that hold a table's keys. */
#pragma once

#include "table/keys.h"

/* Opens the file that --keys names, and makes `origin` depend on it. */
int keys_file_open(struct file *origin, struct file **out);

/* Reads one key from each line, byte for byte. A blank line is a key too, unless there have been
 * keys for all `rows` before it. */
int keys_file_read(struct file *file, uint64_t rows, struct keys **out);

/* Both of the above. */
int keys_file_read_named(struct file *origin, uint64_t rows, struct keys **out);
