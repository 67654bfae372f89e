/* netcdf.h: netCDF's dimensions, and what they change in a group's members. */
#pragma once

#include "convention/subject.h"

/* By the root's attributes. Older files declare it only by their dimensions. */
bool netcdf_is_declared(const struct properties *root_attributes);

/* 1 if the datasets of this studied group are netCDF variables, 0 if not, or a failure. */
int netcdf_holds_variables(struct subject *group);
/* The same, but it may answer 1 to put off listing the group. */
int netcdf_could_hold_variables(struct subject *group);

/* True of a dimension that is not a variable. */
bool netcdf_is_hidden(const struct subject *dataset);
/* Drops the hidden members, and gives variables their own names. */
int netcdf_edit_listing(struct subject *group, struct listing *listing);
/* Opens the stored variable that had to leave its name to a dimension; else ENOENT. */
int netcdf_open_renamed(struct subject *group, struct span name, struct object **out);

/* Gives a variable the names and the lengths of its dimensions, and joins its characters. */
int netcdf_apply_dimensions(struct subject *variable);
void netcdf_forget_dimensions(struct subject *root);

/* What netcdf_members.c and netcdf_dimensions.c share. */

bool netcdf_marks_bare_dimension(const struct properties *attributes);
/* Opens the stored dataset at `path`, and reads its attributes unless they are nullptr. Leaves
 * nullptr in `out` if it is missing or damaged. */
int netcdf_inspect(struct object *group, struct span path, struct object **out,
                   struct properties *attributes);
