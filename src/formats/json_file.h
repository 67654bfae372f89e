/* json_file.h: a JSON document that lies in a file, read whole or a member at a time. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "source/file.h"

/* Names, and whatever is kept in `arena`, last until the reader is closed. */
struct json_reader {
    char *text;
    struct span rest;
    struct arena arena;
    int depth;
};

/* Refuses anything but an object. Close the reader after a failure too. */
int json_reader_open(struct file *file, uint64_t offset, uint64_t size, struct json_reader *out);
void json_reader_close(struct json_reader *reader);

/* Each of these takes one value, of any type. */

/* Release it with json_decref. */
int json_take(struct json_reader *reader, json_t **out);
int json_skip(struct json_reader *reader);
/* Returns 1 for an integer that is not negative, else 0 or a failure. */
int json_take_count(struct json_reader *reader, uint64_t *out);

/* Must take the member's value. In a list, `name` has no data. */
typedef int json_visitor(void *context, struct json_reader *reader, struct span name);
/* Visits the members of an object or a list. For large ones it is many times as fast as a tree. */
int json_walk(struct json_reader *reader, json_visitor *visit, void *context);

/* True for an integer that is not negative. */
bool json_to_count(const json_t *value, uint64_t *count);

/* Empty for anything but a string. */
struct span json_to_span(const json_t *value);
