/* writer.h: makes a new HDF5 file. A worker lays it out, and the caller writes the values of the
 * contiguous datasets itself, on any thread and at any time. One thread at a time may call these.
 */
#pragma once

#include "array/dtype.h"
#include "hdf5/process.h"

struct writer {
    struct process process;
};

/* A 1-D or 2-D dataset of integers or IEEE floats. Groups on its path are made as needed. */
struct writer_dataset {
    const char *path;
    const struct dtype *type;
    int rank;
    uint64_t shape[2];
};

/* Starts on the empty file `descriptor`, which needs no name. */
int writer_start(int descriptor, struct writer *out);
/* Completes the file unless `status` is a failure, and ends the worker. Returns the outcome. */
int writer_finish(struct writer *writer, int status);

/* Attributes of the root. */
int writer_add_text(struct writer *writer, const char *name, const char *text);
int writer_add_count(struct writer *writer, const char *name, uint32_t value);

/* A contiguous dataset, whose values belong at `*offset`, a multiple of 64. */
int writer_reserve(struct writer *writer, struct writer_dataset dataset, uint64_t *offset);

/* A dataset in chunks of whole rows, and then each chunk as a zstd frame. */
int writer_add_zstd(struct writer *writer, struct writer_dataset dataset, uint64_t chunk_rows);
int writer_put_chunk(struct writer *writer, uint64_t first_row, struct span frame);

/* A dataset of variable-length strings, and then runs of them, each string ending in a NUL. */
int writer_add_strings(struct writer *writer, const char *path, uint64_t count);
int writer_put_strings(struct writer *writer, uint64_t first, size_t count, struct span strings);
