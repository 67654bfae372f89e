/* types.h: HDF5 datatypes, as libhdf5 is to deliver them and as the daemon is to see them. */
#pragma once

#include "array/dtype.h"
#include "hdf5/worker/library.h"

/* What it takes to turn an element that libhdf5 delivered into the protocol's values. */
enum delivery {
    DELIVERS_BYTES, /* nothing */
    DELIVERS_LONG_DOUBLE,
    DELIVERS_STRING,
    DELIVERS_SEQUENCE,
    DELIVERS_OBJECT_REFERENCE,
    DELIVERS_REGION_REFERENCE,
    DELIVERS_REVISED_REFERENCE, /* of libhdf5 1.12 and later */
    DELIVERS_PARTS              /* `parts` back to back, `repeats` times */
};

struct type {
    hid_t memory; /* packed and little-endian */
    size_t size;  /* of `memory` */
    enum delivery delivery;
    bool is_variable;
    bool is_foreign; /* somewhere inside is STORED_FOREIGN */
    uint64_t repeats;
    size_t part_count;
    struct type *parts; /* a compound's fields, or the one base of an array or a sequence */
};

/* Appends the protocol's element, unless `out` is nullptr. */
int type_translate(hid_t stored, struct buffer *out, struct type **type);
void type_free(struct type *type); /* accepts nullptr */
