/* protocol.h: what the daemon asks of a worker, in the encoding of wire.h.
 *
 * A request is: how many files to close and their serials; the operation; how many files it is
 * about and for each its serial and whether its descriptor waits on the socket; then for most
 * operations a question, which is an object's address and the operation's arguments. A reply is an
 * outcome and then the results. Both ends come from one build.
 *
 *   shape        rank, lengths
 *   type         dtype_kind, size in memory, size as stored, stored_form, then for
 *                  STRING: whether it is a reference;  SEQUENCE: type;  ARRAY: shape, type;
 *                  ENUM: type, count, (name, value)...;
 *                  COMPOUND and COMPLEX: count, (name, stored offset, type)...
 *   element      as a span: whether it is a bitfield, type
 *   values       elements as in dtype.h, but each string is a span and each sequence is a count
 *                and its elements
 *   contents     whether the dataspace is null, shape, element
 *   listing      count, (name, link_kind, address)...
 *   description  outcome, description_kind, address, whether it has attributes, then for a
 *                  group: whether it is the root, whether a listing follows;  type: element;
 *                  dataset: layout, outcome, contents, outcome, heap, storage
 *   heap         0, or if variable-length values have 8-byte addresses, 1 + their file offset's
 *                base
 *   storage      CONTIGUOUS: file offset or 0, size; COMPACT: values as a span, or an empty one;
 *                CHUNKED: shape, whether edge chunks are unfiltered, stored fill value as a span,
 *                  count, (filter id, name, count, parameters)..., outcome of finding them;
 *                EXTERNAL: count, (file name, offset, size)...;
 *                VIRTUAL: fill as values in a span, count, (file name, path, region, region)...
 *   region       region_kind, rank, then for REGULAR (start, stride, count, block) for each axis,
 *                and for BLOCKS a count and each block's first and last corner
 *   script       (object, operation, arguments as a span)..., where object 0 is ROOT_ADDRESS, and
 *                NOTHING gives the next number to the member that its arguments name
 *   answers      (operation, question as a span, reply as a span)...
 */
#pragma once

#include <float.h>

#include "hdf5/wire.h"

enum request_kind {
    REQUEST_NOTHING,  /* only closes files */
    REQUEST_EXIT,     /* closes everything first */
    REQUEST_PLAY,     /* script -> for each file, answers as a span */
    REQUEST_DESCRIBE, /* -> description */
    /* whether attributes are wanted, room, count, addresses -> descriptions as spans, empty if
     * too long; then for some (address, the results of ATTRIBUTES as a span)... */
    REQUEST_BATCH,
    REQUEST_LIST,        /* most members -> whether there are no more than that, listing */
    REQUEST_LINK,        /* name -> link_kind, then description, or path, or file name and path */
    REQUEST_ATTRIBUTES,  /* whether values are wanted -> (name, attribute if so)... */
    REQUEST_ATTRIBUTE,   /* name -> attribute, which is outcome, contents, values as a span */
    REQUEST_STORED_SIZE, /* -> bytes */
    REQUEST_LOCATE,      /* first chunk, most -> a struct chunk_place for each that exists */
    REQUEST_READ,        /* rank, (start, count, step)... -> values */
    REQUEST_CONVERT,     /* stored elements as a span -> values */
    REQUEST_KINDS
};

#define ROOT_ADDRESS UINT64_C(0) /* the superblock lies there, so no object does */
#define UNLIMITED UINT64_MAX     /* a region's count or block, or an external file's size */
#define SMALLEST_USER_BLOCK 512  /* the others are its doublings */

/* x87 fills 10 of its 16 bytes, and the rest are zero in values. */
#define LONG_DOUBLE_BYTES (LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))

/* Limits of what is read; docs/hdf5.md states them. */
#define MAX_MESSAGE_SIZE (GIB + MIB)
#define MAX_CHUNK_SIZE (2 * GIB)
#define MAX_ELEMENT_SIZE (256 * MIB)
#define MAX_MAPPINGS ((size_t)1 << 20)

#define MAX_SCRIPT_ANSWERS (256 * KIB) /* for one file */

enum {
    MAX_REQUEST_FILES = 8,
    MAX_SCRIPT_STEPS = 128,
    MAX_FILTERS = 32,
    MAX_FILTER_PARAMETERS = 256 /* as many as libhdf5 hands out */
};

static inline int fail_too_many_mappings(void)
{
    return fail(EIO, "it has more than the limit of %zu mappings", MAX_MAPPINGS);
}

enum link_kind {
    LINK_HARD,
    LINK_SOFT,
    LINK_EXTERNAL,
    LINK_USER_DEFINED
};

enum description_kind {
    DESCRIBES_GROUP,
    DESCRIBES_DATASET,
    DESCRIBES_TYPE
};

enum layout {
    LAYOUT_CONTIGUOUS,
    LAYOUT_COMPACT,
    LAYOUT_CHUNKED,
    LAYOUT_EXTERNAL,
    LAYOUT_VIRTUAL
};

/* How an element, apart from its members, differs in the file from what it is in memory. */
enum stored_form {
    STORED_AS_IS,
    STORED_SWAPPED,
    STORED_TERMINATED,   /* a string, with anything at all after its first NUL */
    STORED_SPACE_PADDED, /* a string */
    STORED_FOREIGN       /* only libhdf5 can convert it */
};

enum region_kind {
    REGION_NONE,
    REGION_ALL,
    REGION_REGULAR,
    REGION_BLOCKS
};

enum chunk_state {
    CHUNK_DAMAGED,
    CHUNK_UNWRITTEN,
    CHUNK_STORED
};

struct chunk_place {
    uint64_t offset; /* from the start of the file, whatever its user block */
    uint64_t size;
    uint32_t skipped_filters;
    uint32_t state;
};
