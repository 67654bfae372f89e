/* json_scan.h: visits every value of a JSON text, many times as fast as a tree of it is built. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/span.h"

enum {
    JSON_SCAN_PADDING = 4 /* zeros after the text, since a cut character is read to its end */
};

enum json_kind {
    JSON_KIND_STRING,
    JSON_KIND_NUMBER,
    JSON_KIND_OTHER
};

/* Where a value stands in the object or list around it. */
struct json_step {
    struct span name; /* without `data` in a list */
    size_t index;
};

struct json_item {
    enum json_kind kind;
    struct span text;             /* a string's bytes, or a number as it is spelt */
    const struct json_step *path; /* from the outermost value */
    size_t depth;
};

typedef int json_visitor(void *context, const struct json_item *item);

/* Visits an object or a list before its members. Strings and names are decoded over `text`, and so
 * last as long as it does. */
int json_scan(char *text, size_t size, json_visitor *visit, void *context);

#ifdef __cplusplus
}
#endif
