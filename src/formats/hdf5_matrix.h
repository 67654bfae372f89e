/* hdf5_matrix.h: the datasets of an HDF5 file as the parts of a table. */
#pragma once

#include "table/table.h"

/* Sets `out` to the dataset that a group stands for, or leaves it if there is none. */
typedef int group_reader(struct object *group, struct object **out);

/* Opens a dataset whose values can be read. `read_group` may be nullptr. A failure names `path`. */
int hdf5_matrix_open(struct object *root, const char *path, group_reader *read_group,
                     struct object **out);

struct placement hdf5_matrix_placement(const struct object *dataset);

/* Makes the dataset at `path` the vectors of `parts`. */
int hdf5_matrix_set_vectors(struct object *root, const char *path, group_reader *read_group,
                            struct table_parts *parts);
