/* packed_matrix.h: writes the vectors, or the subwords, of a packed file. */
#pragma once

#include "base/progress.h"
#include "formats/packed.h"
#include "hdf5/writer.h"

struct packed_output {
    struct packing packing;
    int descriptor;
    struct writer writer;
    struct progress progress; /* in values */
};

struct packed_matrix {
    struct packed_output *output;
    const char *path;
    struct array *source;     /* borrowed; nullptr if there is nothing to write */
    const struct dtype *type; /* as stored */
    uint64_t offset;
};

int packed_write_at(const struct packed_output *output, uint64_t offset, struct span bytes);

/* Adds the dataset to the file. A compressed one is written at once. */
int packed_matrix_add(struct packed_matrix *matrix);

/* Writes the values of one that is not compressed, which leaves the writer free meanwhile. */
int packed_matrix_fill(struct packed_matrix *matrix);
