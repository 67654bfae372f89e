/* flat.h: arrays turned into elements of a fixed size with no pointer or mask inside, which is
 * what binary formats hold. An array that needs no change is returned with a new reference. */
#pragma once

#include "array/array.h"

/* Masked integers become float64, and what is missing is NaN or the empty string. A read fails at
 * an integer that float64 cannot hold exactly, unless its type has `may_round`. The type must not
 * be variable. */
int flat_unmask(struct array *array, struct array **out);

/* The elements of the .npy view: unmasked, with floats that NumPy lacks widened and strings as
 * UTF-32. If the type is variable, this reads every value to find the longest strings. */
int flat_for_numpy(struct array *array, struct array **out);

/* ENOENT, with the cause, for a type that flat_for_numpy cannot serve. */
int flat_check_for_numpy(const struct dtype *type);

/* True for the type that flat_for_numpy gives to strings: opaque bytes made of code points. */
static inline bool flat_is_utf32(const struct dtype *type)
{
    return type->kind == DTYPE_OPAQUE && type->base;
}

/* True if `type` is of this kind or holds one that is. */
bool flat_has_kind(const struct dtype *type, enum dtype_kind kind);
