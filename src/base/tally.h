/* tally.h: the time and the cache memory that each dataset has cost. */
#pragma once

#include "base/arena.h"

struct tally;

/* A reference to the tally of this dataset path, or nullptr without memory. Every function here
 * accepts nullptr. Of the tallies that nobody holds, only the heaviest are kept. */
struct tally *tally_open(const char *path);
struct tally *tally_ref(struct tally *tally);
void tally_unref(struct tally *tally);

void tally_add_time(struct tally *tally, int64_t nanoseconds);
void tally_add_memory(struct tally *tally, int64_t bytes);

enum tally_measure {
    TALLY_TIME,        /* nanoseconds that readers waited */
    TALLY_PEAK_MEMORY, /* bytes */
    TALLY_MEASURES
};

struct heavy_hitter {
    const char *path;
    int64_t amount;
};

/* Fills `out` with at most `most`, heaviest first, with their paths in `arena`. */
size_t tally_heaviest(enum tally_measure measure, struct heavy_hitter *out, size_t most,
                      struct arena *arena);
