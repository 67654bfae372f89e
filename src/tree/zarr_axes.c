/* zarr_axes.c: names an array's axes. xarray takes any member of an axis' name for its coordinate.
 */
#include <inttypes.h>

#include "convention/convention.h"
#include "hdf5/hdf5_source.h"
#include "tree/zarr.h"

/* Sets `out` to nullptr where there is none. */
static int find_object(struct object *group, struct span path, struct object **out)
{
    int status = object_open_path(group, path, out);
    if (status != 0)
        *out = nullptr;
    return error_is_transient(status) ? status : 0;
}

/* 1 if the array has a neighbour of that name, other than the scale at `path`, which may be empty.
 */
static int is_taken(const struct node *directory, struct span name, struct span path)
{
    struct object *neighbour, *root = nullptr, *scale = nullptr;
    TRY(find_object(directory->parent->object, name, &neighbour));
    int status = neighbour && path.size ? hdf5_open(directory->object->file, &root) : 0;
    if (root)
        status = find_object(root, path, &scale);
    bool is_scale = scale && scale->file == neighbour->file && scale->address == neighbour->address;
    if (status == 0)
        status = neighbour && !is_scale;
    object_unref(scale);
    object_unref(root);
    object_unref(neighbour);
    return status;
}

/* Axes of one length share a name across a group, but never within an array. */
static int invent_name(const struct node *directory, int axis, struct arena *arena,
                       struct span *out)
{
    const struct array *array = directory->array;
    int earlier = 0;
    for (int other = 0; other < axis; other++)
        earlier += array->shape[other] == array->shape[axis];
    struct buffer name = {};
    buffer_printf(&name, "dim_%" PRIu64, array->shape[axis]);
    if (earlier)
        buffer_printf(&name, "_%d", earlier + 1);
    int status;
    while ((status = buffer_status(&name)) == 0 &&
           (status = is_taken(directory, buffer_span(&name), span_of(""))) > 0)
        buffer_append_byte(&name, '_');
    *out = buffer_span(&name);
    if (status == 0)
        status = arena_keep(arena, out);
    buffer_free(&name);
    return status;
}

int zarr_name_axes(const struct node *directory, const struct properties *attributes,
                   struct arena *arena, struct span *names)
{
    struct span class, paths[MAX_RANK];
    for (int axis = 0; axis < directory->array->rank; axis++)
        names[axis] = span_of("");
    if (directory->array->rank == 1 && properties_get_text(attributes, "CLASS", &class) &&
        span_is(class, "DIMENSION_SCALE"))
        names[0] = span_of(directory->name);
    for (int axis = 0; axis < directory->array->rank; axis++) {
        TRY(convention_find_scale(attributes, axis, arena, &paths[axis], &names[axis]));
        if (names[axis].size == 0)
            TRY(invent_name(directory, axis, arena, &names[axis]));
        if (paths[axis].size == 0)
            continue;
        int clashes;
        TRY(clashes = is_taken(directory, names[axis], paths[axis]));
        for (int other = 0; other < axis; other++)
            clashes |=
                span_equal(names[other], names[axis]) && !span_equal(paths[other], paths[axis]);
        if (clashes)
            names[axis] = paths[axis];
    }
    return 0;
}
