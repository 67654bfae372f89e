/* numpy_type.h: element types in NumPy's words. */
#pragma once

#include "array/dtype.h"
#include "base/buffer.h"

/* Such as float32, bool or string, without quotes; for a compound, a JSON list of its fields, each
 * {"name": NAME, "dtype": TYPE} and perhaps a "shape". It names what the bare name holds, so a
 * masked integer is float64 and an enum is its integer type. */
void numpy_append_type_name(struct buffer *out, const struct dtype *type);
/* The same as a JSON value: in quotes, unless it is a list. */
void numpy_append_type_json(struct buffer *out, const struct dtype *type);

enum numpy_syntax {
    NUMPY_PYTHON, /* '<f4' or [('x', '<f4', (3,))], in ASCII, for a .npy header */
    NUMPY_JSON    /* "<f4" or [["x", "<f4", [3]]], for Zarr's "dtype" */
};

/* The descr of a type that flat_for_numpy (view/flat.h) has given. */
void numpy_append_descr(struct buffer *out, const struct dtype *type, enum numpy_syntax syntax);

/* A tuple or a list. */
void numpy_append_shape(struct buffer *out, int rank, const uint64_t *shape,
                        enum numpy_syntax syntax);
