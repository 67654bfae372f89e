/* sparse_entries.h: two ways to find the entries in a box of a sparse matrix. Both give the entries
 * of any one element in their stored order, so that sums round alike. */
#pragma once

#include "convention/decoders.h"

/* An entry in the box. */
struct hit {
    uint64_t line;  /* among the box's lines */
    uint64_t place; /* among the box's elements of that line */
    size_t entry;   /* among the values that come with it */
};

struct hunt {
    struct range lines, within;
    /* Runs on many threads at once, but never on two for one element. */
    int (*take)(void *context, const struct hit *hits, size_t count, const char *values);
    void *context;
};

enum {
    MOST_BATCH_LINES = 2048
};

/* sparse_lines.c: reads all the indices of the box's lines [first, first + count), of which there
 * are at most MOST_BATCH_LINES. */
int sparse_lines_hunt(const struct sparse *sparse, const struct hunt *hunt, uint64_t first,
                      size_t count);

/* sparse_spill.c: a copy of the entries in a temporary file, grouped across the lines. */
struct spill;

enum {
    SPILL_FEWEST_GROUPS = 1024 /* of a large matrix */
};

int spill_new(const struct sparse *sparse, struct spill **out); /* `sparse` outlives it */
void spill_free(struct spill *spill);                           /* accepts nullptr */
/* Reads the groups that the box touches, on all cores. */
int spill_hunt(const struct spill *spill, const struct hunt *hunt);
