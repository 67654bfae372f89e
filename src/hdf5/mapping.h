/* mapping.h: one box of a virtual dataset, and the reads of its source that fill it. */
#pragma once

#include "hdf5/origins.h"

struct mapping {
    struct box target;
    uint64_t total; /* elements in the whole region of which `target` is a box */
    struct region from;
    struct origin *origin;
};

/* One read of a virtual dataset, or if `plan` is set, only its plan. */
struct transfer {
    const struct selection *selection;
    size_t element_size;
    char *out;
    struct arena *arena;
    struct plan *plan;
    uint64_t *pieces_left; /* how many more reads of sources are allowed; nullptr for any number */
};

/* Writes those of the selected elements that the mapping covers. */
int mapping_transfer(const struct mapping *mapping, const struct transfer *transfer);

/* True if it covers them all. */
bool mapping_covers(const struct mapping *mapping, const struct selection *selection);
