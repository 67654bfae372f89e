/* convention.h: objects as the library that wrote them means them. */
#pragma once

#include "source/object.h"

/* The root of an HDF5 file, with the conventions that it declares applied to all below it. */
int convention_apply(struct object *stored_root, struct object **out);

/* Only what a convention adds to object_describe, "dimensions" and "decoded", which costs less. */
int convention_describe(struct object *object, struct properties *out);

/* The dataset that a group also is: a sparse matrix, a categorical or masked column, or, for any
 * group at all, its columns as a compound. `fields` picks columns as array_pick_fields does, and
 * `field_count` may be 0. ENOENT, with the cause, if the group is no array. */
int convention_group_dataset(struct object *group, const struct span *fields, size_t field_count,
                             struct object **out);

/* The same for a matrix or a column alone. Leaves `out` as it is for any other group. */
int convention_group_array(struct object *group, struct object **out);

/* The first dimension scale that a dataset's attributes attach to an axis: its path, in `arena`,
 * and its base name. Without one, `path` is empty and `name` is left as it is. */
int convention_find_scale(const struct properties *attributes, int axis, struct arena *arena,
                          struct span *path, struct span *name);
