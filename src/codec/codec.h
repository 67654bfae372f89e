/* codec.h: undoes HDF5 filters, from any thread and without libhdf5. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

enum {
    FLETCHER32_SIZE = 4
};

/* One stage of a dataset's pipeline, as the file describes it. */
struct filter {
    unsigned id;
    size_t parameter_count;
    const unsigned *parameters;
};

/* The registered name of a well-known filter, also one that we do not decode; else nullptr. */
const char *codec_name(unsigned id);

/* True if codec_decode undoes this filter with these parameters. */
bool codec_supports(const struct filter *filter);

/* Undoes `filters`, which are in the order of writing, apart from each i with bit i set in
 * `skipped`. `out` receives exactly `size` bytes; any other length, like a wrong checksum, is EIO.
 * `scratch` holds codec_scratch_size bytes. */
int codec_decode(const struct filter *filters, size_t count, uint32_t skipped, struct span stored,
                 void *out, size_t size, void *scratch);
size_t codec_scratch_size(const struct filter *filters, size_t count, size_t size);

/* Such a chunk is its values and then their checksum, so it can be read into its place. */
bool codec_is_fletcher32_alone(const struct filter *filters, size_t count);
/* Fails with EIO if they do not match. */
int codec_check_fletcher32(struct span values, const char checksum[FLETCHER32_SIZE]);

/* Undoes one filter whose output size is not known, for a pipeline that libhdf5 runs. The caller
 * frees `*out`. */
int codec_decode_one(const struct filter *filter, struct span stored, void **out, size_t *size);
