/* pandas_parts.h: the arrays and indexes that a pandas group is made of. */
#pragma once

#include "convention/subject.h"

enum {
    MOST_LEVELS = 32,
    KEY_SIZE = 64 /* holds the name of any member */
};

/* Owns what the parts point to. Start with `group` and `arena` set. */
struct parts {
    struct subject *group;
    struct arena *arena;
    struct buffer arrays; /* of struct array * */
};

struct part {
    struct array *array; /* nullptr if it cannot be read, which fails only those who need it */
    const char *error;
    struct span name;      /* of an index; empty if it has none */
    struct span time_type; /* such as datetime64[us]; empty unless it holds times */
};

/* An index, with one level or more. */
struct axis {
    size_t count;
    struct part levels[MOST_LEVELS];
};

/* Opens a member with one axis, or a block of `width` columns unless that is 0. A block of one
 * column may have one axis too. */
int pandas_open_part(struct parts *parts, const char *key, size_t width, struct part *out);
int pandas_open_axis(struct parts *parts, const char *key, struct axis *out);
void pandas_close_parts(struct parts *parts);

/* Sets `out` if the attributes have a name that is text or an integer. It ends in a NUL. */
int pandas_get_name(struct parts *parts, const struct properties *attributes, struct span *out);
