/* frame.h: gathers a group's columns, and makes one array of those that are wanted. */
#pragma once

#include "convention/decoders.h"
#include "source/object.h"

enum {
    MOST_COLUMNS = 100000
};

/* Start from {}, with `fields` set if only some columns are wanted. */
struct frame {
    const struct span *fields;
    size_t field_count;
    bool is_declared; /* by a convention, so that a mismatch is damage */

    struct buffer columns; /* of struct frame_column */
    struct arena text;
    struct properties times; /* for each column of times, what its integers count */
};

/* Takes its own reference to the column's array. Without one, the calling thread's latest cause
 * says why, and is reported if the column is wanted. */
int frame_add(struct frame *frame, struct span name, struct column column);
/* Adds a member of `group` that the group's convention names as a column. */
int frame_add_member(struct frame *frame, struct object *group, struct span name);
/* Adds every one-dimensional member but `except`, which may be nullptr. */
int frame_add_members(struct frame *frame, struct object *group, const char *except);

int frame_finish(struct frame *frame, struct array **out);
void frame_free(struct frame *frame);
