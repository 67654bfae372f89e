/* siblings.h: notices a reader who walks a group's subgroups in turn, and prepares the next ones.
 */
#pragma once

#include "hdf5/roster.h"

/* Where a group stands among its parent's members. */
struct sibling {
    struct roster *roster; /* the parent's, held; nullptr if the group was not opened from one */
    size_t position;
};

/* Call once, when the group turns out to be walked. */
void siblings_note_walk(struct file *file, struct sibling group);

/* True if the two groups before this one were the latest to be walked. */
bool siblings_expect(struct sibling group);
