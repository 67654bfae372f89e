/* library_route.c: the library route, on which a worker reads or converts the values. */
#include "array/basic.h"
#include "array/chunked.h"
#include "base/stats.h"
#include "hdf5/call.h"
#include "hdf5/routes.h"
#include "hdf5/unpack.h"

#define REQUEST_BYTES (2 * MIB)

enum {
    VARIABLE_REQUEST_ELEMENTS = 32768
};

struct library_array {
    struct array base;
    struct file *file;
    uint64_t address;
    bool is_chunked;
};

static int read_piece(struct file *file, uint64_t address, const struct dtype *type,
                      const struct selection *piece, void *out, struct arena *arena)
{
    struct call call = call_begin(file, REQUEST_READ, address);
    wire_put(&call.arguments, (uint64_t)piece->rank);
    for (int axis = 0; axis < piece->rank; axis++) {
        wire_put(&call.arguments, piece->axes[axis].start);
        wire_put(&call.arguments, piece->axes[axis].count);
        wire_put(&call.arguments, piece->axes[axis].count > 1 ? piece->axes[axis].step : 1);
    }
    int status = call_run(&call);
    if (status == 0)
        status =
            unpack_values(wire_take_rest(&call.reply), type, selection_count(piece), out, arena);
    return call_end(&call, status);
}

int library_read(struct file *file, uint64_t address, const struct dtype *type,
                 const struct selection *selection, void *out, struct arena *arena)
{
    uint64_t counts[MAX_RANK];
    for (int axis = 0; axis < selection->rank; axis++)
        counts[axis] = selection->axes[axis].count;
    uint64_t total = selection_count(selection);
    uint64_t most = MAX(REQUEST_BYTES / type->size, 1);
    if (type->is_variable)
        most = MIN(most, VARIABLE_REQUEST_ELEMENTS);
    for (uint64_t done = 0; done < total;) {
        struct selection piece;
        uint64_t count =
            selection_from_run(&piece, selection->rank, counts, done, MIN(most, total - done));
        for (int axis = 0; axis < piece.rank; axis++) {
            const struct range *whole = &selection->axes[axis];
            piece.axes[axis].start = whole->start + piece.axes[axis].start * whole->step;
            piece.axes[axis].step = whole->step;
        }
        TRY(read_piece(file, address, type, &piece, (char *)out + done * type->size, arena));
        done += count;
    }
    return 0;
}

static int read_array(struct array *array, const struct selection *selection, void *out,
                      struct arena *arena)
{
    const struct library_array *library = (struct library_array *)array;
    TRY(library_read(library->file, library->address, array->type, selection, out, arena));
    stats_add(COUNT_BYTES_DECODED, (int64_t)(selection_count(selection) * array->type->size));
    return 0;
}

static void plan_array(struct array *array, const struct selection *selection, struct plan *plan)
{
    plan->route = "library";
    if (((struct library_array *)array)->is_chunked)
        chunked_plan(array, selection, plan);
    else
        plan->bytes_decoded += selection_count(selection) * array->type->size;
}

static void destroy_array(struct array *array)
{
    file_unref(((struct library_array *)array)->file);
}

int library_array(const struct place *place, const uint64_t *chunk_shape, struct array **out)
{
    static const struct array_ops ops = {read_array, plan_array, destroy_array};
    TRY(array_new(sizeof(struct library_array), &ops, place->element->type, place->rank,
                  place->shape, out));
    struct library_array *library = (struct library_array *)*out;
    library->file = file_ref(place->file);
    library->address = place->address;
    library->is_chunked = chunk_shape != nullptr;
    if (chunk_shape)
        memcpy(library->base.tile, chunk_shape, (size_t)place->rank * sizeof *chunk_shape);
    return 0;
}

struct converter {
    struct file *file;
    uint64_t address;
    struct element *element;
};

static int convert(void *context, const void *from, size_t count, void *to, struct arena *arena)
{
    const struct converter *converter = context;
    const struct element *element = converter->element;
    struct call call = call_begin(converter->file, REQUEST_CONVERT, converter->address);
    wire_put_span(&call.arguments, (struct span){from, count * element->packing.stored_size});
    int status = call_run(&call);
    if (status == 0)
        status = unpack_values(wire_take_rest(&call.reply), element->type, count, to, arena);
    return call_end(&call, status);
}

static void destroy_converter(void *context)
{
    struct converter *converter = context;
    file_unref(converter->file);
    element_unref(converter->element);
    free(converter);
}

int library_convert(const struct place *place, struct array *stored, struct array **out)
{
    struct converter *converter = allocate(1, sizeof *converter);
    if (!converter)
        return -ENOMEM;
    *converter =
        (struct converter){file_ref(place->file), place->address, element_ref(place->element)};
    return array_convert(stored, place->element->type,
                         (struct conversion){convert, destroy_converter, converter}, out);
}
