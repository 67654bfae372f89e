/* members.h: finds a group's members by file name, and remembers enough to do so quickly.
 *
 * Asking the source can cost a round trip to a worker, and the grammar asks for several names that
 * are not there before it reaches the dataset of a slice. Safe to share between threads. */
#pragma once

#include "source/object.h"

struct members;

/* `parent` is the directory above, or nullptr. It must outlive the result. */
int members_new(struct object *group, struct members *parent, struct members **out);
struct members *members_ref(struct members *members);
void members_unref(struct members *members);

/* The members under their own names. */
int members_list(struct members *members, struct listing *out);
/* The same under their bare file names. */
int members_list_files(struct members *members, struct listing *out);

/* These give NODE_ABSENT if there is no such member. */
int members_open_named(struct members *members, struct span member, struct object **out);
int members_open_file(struct members *members, struct span file_name, struct object **out);

/* Follows `member`, which has this file name, to the dataset that it is. For a group that is its
 * columns, or those that the clause `fields` names. Clears `fields` unless it used them. */
int members_open_dataset(struct members *members, struct span file_name, struct object *member,
                         struct span *fields, struct object **out);
