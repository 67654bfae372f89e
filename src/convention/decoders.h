/* decoders.h: arrays that decode other arrays, shared by the conventions.
 *
 * Each takes its own references to the arrays that it is given. */
#pragma once

#include "array/basic.h"

#define RAW_REMEDY "; --raw shows what is stored"

/* The failure of a file that declares a convention and does not keep to it. */
#define fail_broken(format, ...) fail(EIO, format RAW_REMEDY __VA_OPT__(, ) __VA_ARGS__)

/* The same bytes as another type of the same size. */
int retyped_array(struct array *base, struct dtype *type, struct array **out);
/* Integers as booleans: true unless 0. */
int retyped_booleans(struct array *base, struct array **out);

/* Reads a run of any integers as 64-bit ones, sign-extended if signed. */
int retyped_read_integers(struct array *array, uint64_t first, size_t count, uint64_t *out);

enum {
    MOST_MISSING_VALUES = 64
};

/* Every number here is already rounded as the caller wants it. */
struct packing {
    struct dtype *type; /* of the result: float32 or float64 */
    size_t missing_count;
    double missing[MOST_MISSING_VALUES]; /* stored values that become NaN */
    bool has_scale, has_offset;
    double scale, offset; /* the result is rounded after each */
};
int scaled_array(struct array *base, const struct packing *packing, struct array **out);

/* array_convert to the optional form of `type`, unless that is optional already. */
int masked_by_conversion(struct array *base, struct dtype *type, struct conversion conversion,
                         struct array **out);
/* Optional values, which are missing where `mask` is true. */
int masked_array(struct array *values, struct array *mask, struct array **out);
/* Optional 64-bit integers, which are missing where they equal one of `missing`. */
int masked_by_value(struct array *values, const uint64_t *missing, size_t count,
                    struct array **out);

/* `labels[codes]`, missing where the code is -1. The type is optional, unless the labels are
 * integers or booleans and no code is -1. The labels are loaded on first use. */
int labels_array(struct array *codes, struct array *labels, struct array **out);

/* Joins the characters along `axis` into strings. Single bytes, along the last axis, give a
 * DTYPE_CHARS; unsigned integers are UTF-16 or UTF-32 code units, and give UTF-8. */
int strings_array(struct array *characters, int axis, struct array **out);

/* Text in a single-byte `encoding` as UTF-8 strings. Returns 1, or for any other array or encoding
 * 0 without setting `out`. */
int recoded_array(struct array *base, struct span encoding, struct array **out);

/* A matrix in compressed rows or columns. A line is one row or column along the compressed axis. */
struct sparse {
    struct array *values;
    struct array *indices;  /* of each value, within its line */
    struct array *pointers; /* where each line starts, and where the last ends */
    uint64_t shape[2];
    int compressed_axis;
};
int sparse_array(const struct sparse *sparse, struct array **out);
void sparse_release(const struct sparse *sparse);

struct column {
    const char *name;
    struct array *array;
    bool is_in_block; /* `array` has two axes, and the column is array[:, position] */
    uint64_t position;
};
/* A compound of one or more columns, which the caller has found to be of one shape. */
int columns_array(const struct column *columns, size_t count, struct array **out);
