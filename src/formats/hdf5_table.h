/* hdf5_table.h: tables inside HDF5 files. */
#pragma once

#include "formats/hdf5_matrix.h"

/* The group of the table in the HDF5 file whose root is `stored`: the dataset that `vectors` names
 * below `decoded`, or a packed table. Sets `*out` to nullptr if there is neither. */
int hdf5_table_open(struct object *stored, struct object *decoded, const char *vectors,
                    group_reader *read_group, struct object **out);
