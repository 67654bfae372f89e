/* dtype.h: the type of an array's elements as they lie in memory.
 *
 * Whatever a source stores, elements in memory are little-endian and packed, and so may be
 * unaligned: load them with memcpy. A type never changes once it is shared. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

enum {
    MAX_RANK = 32,
    MAX_TYPE_DEPTH = 32 /* bounds every recursion over a type */
};

enum dtype_kind {
    DTYPE_INT,      /* 1, 2, 4 or 8 bytes */
    DTYPE_UINT,     /* the same; also bitfields */
    DTYPE_FLOAT,    /* 2, 4 or 8 bytes, or the machine's long double with its padding zeroed */
    DTYPE_BFLOAT,   /* the upper 2 bytes of a float32 */
    DTYPE_BOOL,     /* 1 byte */
    DTYPE_COMPLEX,  /* two of `base` */
    DTYPE_ENUM,     /* an integer `base`, with `members` for names */
    DTYPE_OPAQUE,   /* `size` bytes without meaning */
    DTYPE_CHARS,    /* a string of at most `size` bytes, padded with NUL */
    DTYPE_STRING,   /* a struct span of bytes */
    DTYPE_SEQUENCE, /* a struct span of packed `base` elements; its size is in bytes */
    DTYPE_ARRAY,    /* `shape` of `base`, in C order */
    DTYPE_COMPOUND, /* `members`, back to back */
    DTYPE_OPTIONAL, /* `base`, then a byte that is 0 where the value is missing and `base` zero */
};

struct dtype_member {
    const char *name;
    struct dtype *type; /* of a compound's field */
    size_t offset;      /* of a compound's field */
    uint64_t value;     /* of an enum's name, sign-extended if the base is signed */
};

struct dtype {
    struct refs refs;
    enum dtype_kind kind;
    bool is_variable; /* there is a span somewhere inside */
    bool may_round;   /* an optional integer that its own library reads as float64 */
    size_t size;      /* never 0 */
    struct dtype *base;
    int depth;
    int rank;
    uint64_t *shape;
    size_t member_count;
    struct dtype_member *members;
};

/* The shared INT, UINT, FLOAT, BFLOAT or BOOL type of this size; nullptr if there is none. These
 * and the string types are static: they need no reference, and taking one does no harm. */
struct dtype *dtype_number(enum dtype_kind kind, size_t size);
struct dtype *dtype_string(void);
/* A string that is the path of an object, from the root of its file; empty if it leads nowhere. */
struct dtype *dtype_reference(void);

/* Constructors copy names and take their own references to the types that they are given. */
int dtype_new_bytes(enum dtype_kind chars_or_opaque, size_t size, struct dtype **out);
int dtype_new_around(enum dtype_kind complex_sequence_or_optional, struct dtype *base,
                     struct dtype **out);
int dtype_new_array(struct dtype *base, int rank, const uint64_t *shape, struct dtype **out);
int dtype_new_enum(struct dtype *base, const struct dtype_member *members, size_t count,
                   struct dtype **out);
/* Works out the offsets itself. */
int dtype_new_compound(const struct dtype_member *members, size_t count, struct dtype **out);

struct dtype *dtype_ref(struct dtype *type);
void dtype_unref(struct dtype *type); /* accepts nullptr, as every unref does */

bool dtype_equal(const struct dtype *a, const struct dtype *b);
const struct dtype_member *dtype_find_member(const struct dtype *type, struct span name);

static inline bool dtype_is_integer(const struct dtype *type)
{
    return type->kind == DTYPE_INT || type->kind == DTYPE_UINT;
}

static inline bool dtype_is_real(const struct dtype *type)
{
    return dtype_is_integer(type) || type->kind == DTYPE_FLOAT || type->kind == DTYPE_BFLOAT;
}

static inline bool dtype_is_text(const struct dtype *type)
{
    return type->kind == DTYPE_CHARS || type->kind == DTYPE_STRING;
}

/* The type of the values that are not missing. */
static inline const struct dtype *dtype_unmasked(const struct dtype *type)
{
    return type->kind == DTYPE_OPTIONAL ? type->base : type;
}
