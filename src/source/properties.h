/* properties.h: named values in order, for attributes and for the facts that .info shows.
 *
 * Start from {}. A failure sticks, so add freely and ask properties_status once. */
#pragma once

#include "array/array.h"
#include "base/buffer.h"

struct properties {
    struct property *items;
    size_t count;
    size_t capacity;
    bool failed;
};

/* With none of `value`, `error` and `nested` set, it is null, as a null dataspace is. */
struct property {
    char *name;
    struct array *value;       /* in memory */
    char *error;               /* why it could not be read */
    struct properties *nested; /* a JSON object */
};

/* These copy what they are given, or take their own reference. `value` may be nullptr. */
void properties_add(struct properties *list, const char *name, struct array *value);
void properties_add_copy(struct properties *list, const struct property *property);
void properties_add_error(struct properties *list, const char *name, const char *cause);
void properties_add_text(struct properties *list, const char *name, struct span text);
void properties_add_texts(struct properties *list, const char *name, const struct span *texts,
                          size_t count);
void properties_add_count(struct properties *list, const char *name, uint64_t value);
void properties_add_counts(struct properties *list, const char *name, const uint64_t *values,
                           size_t count);
void properties_add_real(struct properties *list, const char *name, double value);
/* Takes over the contents of `nested`. */
void properties_add_nested(struct properties *list, const char *name, struct properties *nested);

int properties_status(const struct properties *list);
void properties_free(struct properties *list);

const struct property *properties_find(const struct properties *list, const char *name);

/* True if `name` holds exactly one string, which then lives as long as the list. */
bool properties_get_text(const struct properties *list, const char *name, struct span *out);
/* True if `name` holds exactly one number. */
bool properties_get_real(const struct properties *list, const char *name, double *out);
