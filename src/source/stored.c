#include "source/stored.h"

#include <unistd.h>

#include "array/cache.h"
#include "base/stats.h"
#include "base/threads.h"
#include "base/work.h"
#include "source/memory_map.h"

/* Copying this many unwanted bytes costs about as much as another system call. */
#define WIDEST_GAP (4 * KIB)
#define GATHER_SIZE (256 * KIB)
#define BYTES_EACH_STEP (4 * MIB)
/* Where so little of the file is wanted, mapping its pages may cost less than copying them. */
#define SPARSE_SHARE 16

struct reading {
    struct file *file;
    int descriptor;
    uint64_t start;
    char *out;
    struct box_copy box;          /* from the file to the output */
    size_t extent[MAX_RANK + 1];  /* the file's bytes under one box of the axes from i on */
    int first_dense, first_close; /* the axes from here on have no gaps; only narrow ones */
    int split;                    /* the axis that is shared among threads */
    uint64_t each_step;
};

/* Some places along `axis` and all below them, which are taken with their gaps. */
struct gathering {
    const struct reading *reading;
    int axis;
    struct box_copy box;
    uint64_t offset;
    char *out;
};

static size_t size_with_gaps(const struct gathering *gathering, const struct box_copy *box)
{
    int axis = gathering->axis;
    return (box->count[axis] - 1) * box->from_stride[axis] + gathering->reading->extent[axis + 1];
}

static int gather_mapped(const struct gathering *gathering, size_t size)
{
    size_t skipped = gathering->offset % (size_t)getpagesize();
    struct memory_map *mapping;
    TRY(memory_map_open(gathering->reading->descriptor, gathering->offset - skipped, skipped + size,
                        &mapping));
    box_copy_run(&gathering->box, memory_map_data(mapping) + skipped, gathering->out);
    bool has_faulted = memory_map_has_faulted(mapping);
    memory_map_close(mapping);
    stats_add(COUNT_BYTES_READ_FROM_SOURCE, (int64_t)size);
    return has_faulted ? fail(EIO, "cannot read the source") : 0;
}

static int gather_copied(const struct gathering *gathering)
{
    struct box_copy box = gathering->box;
    int axis = gathering->axis;
    uint64_t count = box.count[axis];
    uint64_t together = box.count[axis] = MIN(count, GATHER_SIZE / box.from_stride[axis]);
    size_t room = size_with_gaps(gathering, &box);
    char *bytes = cache_borrow(room);
    int status = bytes ? 0 : -ENOMEM;
    for (uint64_t i = 0; i < count && status == 0; i += together) {
        box.count[axis] = MIN(together, count - i);
        status = file_read_borrowed(gathering->reading->descriptor,
                                    gathering->offset + i * box.from_stride[axis],
                                    size_with_gaps(gathering, &box), bytes);
        if (status == 0)
            box_copy_run(&box, bytes, gathering->out + i * box.to_stride[axis]);
    }
    cache_return(bytes, room);
    return status;
}

/* Mapping takes half the time of copying where the kernel keeps the file in large folios, and twice
 * the time where it does not. Nothing tells which it is, so the two are timed. */
static int gather(const struct reading *reading, int axis, uint64_t count, uint64_t offset,
                  char *out)
{
    struct gathering gathering = {reading, axis, reading->box, offset, out};
    struct box_copy *box = &gathering.box;
    for (int i = 0; i <= axis; i++)
        box->count[i] = i < axis ? 1 : count;
    size_t size = size_with_gaps(&gathering, box);
    struct file *file = reading->file;
    if (box->to_stride[axis] > box->from_stride[axis] / SPARSE_SHARE || size <= GATHER_SIZE ||
        offset + size > (uint64_t)file->stat.st_size)
        return gather_copied(&gathering);

    bool maps = file->mapping_cost <= file->copying_cost;
    int64_t start = clock_now();
    /* Whatever keeps a file from being mapped, reading it either works or tells the cause. */
    int status = maps && gather_mapped(&gathering, size) == 0 ? 0 : gather_copied(&gathering);
    *(maps ? &file->mapping_cost : &file->copying_cost) =
        (clock_now() - start) * (int64_t)KIB / (int64_t)(size / KIB);
    /* The other may have been unlucky, and so gets another turn in time. */
    _Atomic int64_t *other = maps ? &file->copying_cost : &file->mapping_cost;
    *other = *other / 64 * 63;
    return status;
}

static int read_axis(const struct reading *reading, int axis, uint64_t count, uint64_t offset,
                     char *out)
{
    const struct box_copy *box = &reading->box;
    size_t from_stride = box->from_stride[axis];
    size_t to_stride = box->to_stride[axis];
    if (axis >= reading->first_dense)
        return file_read_borrowed(reading->descriptor, offset, count * to_stride, out);

    bool gathers = axis >= reading->first_close && from_stride <= GATHER_SIZE;
    uint64_t together = gathers ? BYTES_EACH_STEP / from_stride : 1;
    for (uint64_t i = 0; i < count; i += together) {
        uint64_t from = offset + i * from_stride;
        char *to = out + i * to_stride;
        TRY(work_check());
        if (gathers)
            TRY(gather(reading, axis, MIN(together, count - i), from, to));
        else if (axis + 1 >= reading->first_dense)
            TRY(file_read_borrowed(reading->descriptor, from, to_stride, to));
        else
            TRY(read_axis(reading, axis + 1, box->count[axis + 1], from, to));
    }
    return 0;
}

static int read_step(void *context, size_t index)
{
    const struct reading *reading = context;
    int axis = reading->split;
    uint64_t first = index * reading->each_step;
    return read_axis(reading, axis, MIN(reading->each_step, reading->box.count[axis] - first),
                     reading->start + first * reading->box.from_stride[axis],
                     reading->out + first * reading->box.to_stride[axis]);
}

static void survey_gaps(struct reading *reading)
{
    const struct box_copy *box = &reading->box;
    reading->extent[box->rank] = box->item_size;
    reading->first_dense = reading->first_close = box->rank;
    reading->split = box->rank - 1;
    for (int i = box->rank - 1; i >= 0; i--) {
        size_t gap = box->count[i] > 1 ? box->from_stride[i] - reading->extent[i + 1] : 0;
        reading->extent[i] = (box->count[i] - 1) * box->from_stride[i] + reading->extent[i + 1];
        if (reading->first_dense == i + 1 && gap == 0)
            reading->first_dense = i;
        if (reading->first_close == i + 1 && gap <= WIDEST_GAP)
            reading->first_close = i;
        if (box->count[i] > 1)
            reading->split = i;
    }
}

int stored_read(struct file *file, uint64_t offset, size_t item_size, const uint64_t *shape,
                const struct selection *selection, void *out)
{
    if (selection->rank == 0)
        return file_read(file, offset, item_size, out);
    if (offset > INT64_MAX)
        return fail(EIO, "its values lie past the end of the file");
    struct reading reading = {
        .file = file, .out = out, .box = {.rank = selection->rank, .item_size = item_size}};
    struct box_copy *box = &reading.box;
    for (int i = 0; i < box->rank; i++)
        box->count[i] = selection->axes[i].count;
    reading.start = offset + selection_strides(selection, shape, item_size, box->from_stride);
    selection_strides(selection, nullptr, item_size, box->to_stride);
    survey_gaps(&reading);
    size_t cost = MIN(box->from_stride[reading.split], box->to_stride[reading.split] + WIDEST_GAP);
    reading.each_step = MAX(1, BYTES_EACH_STEP / cost);

    TRY(reading.descriptor = file_borrow(file));
    size_t steps = divide_up(box->count[reading.split], reading.each_step);
    return file_return(file, threads_for(steps, read_step, &reading));
}

struct stored {
    struct array array;
    struct file *file;
    uint64_t offset;
};

static int stored_array_read(struct array *array, const struct selection *selection, void *out,
                             struct arena *)
{
    struct stored *self = (struct stored *)array;
    return stored_read(self->file, self->offset, array->type->size, array->shape, selection, out);
}

static void stored_array_plan(struct array *array, const struct selection *selection,
                              struct plan *plan)
{
    plan->route = "direct";
    plan->bytes_decoded += selection_count(selection) * array->type->size;
}

static void stored_array_destroy(struct array *array)
{
    file_unref(((struct stored *)array)->file);
}

static const struct array_ops ops = {stored_array_read, stored_array_plan, stored_array_destroy};

bool stored_array_is(const struct array *array)
{
    return array->ops == &ops;
}

int stored_array(struct file *file, uint64_t offset, struct dtype *type, int rank,
                 const uint64_t *shape, struct array **out)
{
    TRY(array_new(sizeof(struct stored), &ops, type, rank, shape, out));
    struct stored *self = (struct stored *)*out;
    self->file = file_ref(file);
    self->offset = offset;
    return 0;
}
