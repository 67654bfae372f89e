/* slice.h: the clauses after a dataset's name, such as "10:20,::2@time,energy". */
#pragma once

#include "array/array.h"
#include "base/buffer.h"

/* Applies each of `clauses` in turn, as NumPy would, apart from the one that starts at `used`.
 * Without data there are none. One that does not parse or fit is ENOENT. */
int slice_apply(struct array *base, struct span clauses, const char *used, struct array **out);

/* The first clause that names fields; without data if there is none. */
struct span slice_first_fields(struct span clauses);

/* Start from {}, and free after a failure too. */
struct field_names {
    struct span *items;
    size_t count;
    struct arena unescaped;
};

int slice_split_fields(struct span clause, struct field_names *out);
void slice_free_fields(struct field_names *names);
