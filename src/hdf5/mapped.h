/* mapped.h: the mapped route: an array put together from parts of others. */
#pragma once

#include "hdf5/mapping.h"

/* What a mapped array is made of. Start from {}. */
struct blueprint {
    struct origins origins;
    struct buffer mappings; /* of struct mapping; where they overlap, the later one counts */
    void *fill;             /* one element, in the arena of `origins` */
};

void blueprint_free(struct blueprint *blueprint);

/* Takes over `blueprint`, also on failure. */
int mapped_array(struct blueprint *blueprint, int rank, const uint64_t *shape, struct array **out);
