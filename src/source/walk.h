/* walk.h: guesses which files of a directory a reader will take next.
 *
 * It knows the orders of a listing, of sorted names, and of names sorted by the numbers in them.
 * Only the directory entered last is followed. Start from {}; not locked. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

enum walk_order {
    WALK_SORTED,
    WALK_NUMBERED,
    WALK_LISTED,
    WALK_ORDERS
};

struct walk {
    char *directory; /* with its last slash */
    size_t entered;
    size_t listed_at; /* the value of `entered` at which the directory is listed */
    struct arena memory;
    size_t count;
    struct walk_course {
        struct walk_entry **entries;
        size_t latest; /* the place of the file entered last */
        size_t streak; /* how many files in a row have kept to this order */
    } courses[WALK_ORDERS];
    enum walk_order order; /* with the longest streak */
    size_t next;           /* the first place in it that has not been guessed */
};

/* Notes that the reader has come to the file at the canonical `path`. */
void walk_enter(struct walk *walk, const char *path);

/* Guesses the canonical paths of up to `count` more regular files, for the caller to free. Returns
 * 0 unless the reader has earned as many, and they lie at most `most_ahead` files ahead of it. */
size_t walk_guess(struct walk *walk, size_t count, size_t most_ahead, char **paths);

/* Leaves the walk empty and usable. */
void walk_free(struct walk *walk);
