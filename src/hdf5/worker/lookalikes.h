/* lookalikes.h: spares libhdf5 the datasets of a large group that are just like one before them.
 *
 * Two object headers that differ only in the address of their contiguous data describe the same
 * thing but for that address. Comparing them is far cheaper than opening a dataset. */
#pragma once

#include "hdf5/worker/sources.h"

enum {
    MOST_HEADER_BYTES = 1024,
    MOST_LOOKALIKES = 8
};

/* An object header, with the address of its data cut out. */
struct header {
    uint64_t address;
    uint64_t data_offset, data_size;
    size_t size; /* 0 unless it is a contiguous dataset's, in one piece and of version 1 */
    char bytes[MOST_HEADER_BYTES];
};

/* Of one file. Start from {}. */
struct lookalikes {
    size_t count; /* ever; the oldest are overwritten */
    struct lookalike {
        struct header header;
        struct buffer middle; /* of its description, between the two addresses */
    } known[MOST_LOOKALIKES];
};

void header_read(struct source *source, uint64_t address, struct header *out);

/* Appends the description, if a header like this one is known. */
bool lookalikes_describe(const struct lookalikes *lookalikes, const struct header *header,
                         struct buffer *out);
/* `description` is what libhdf5 made of `header`. */
void lookalikes_learn(struct lookalikes *lookalikes, const struct header *header,
                      struct span description);
void lookalikes_free(struct lookalikes *lookalikes);
