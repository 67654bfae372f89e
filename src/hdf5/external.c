/* external.c: external storage, whose bytes lie one after another in parts of other files. */
#include <inttypes.h>

#include "base/work.h"
#include "hdf5/routes.h"
#include "source/confine.h"
#include "source/stored.h"

struct segment {
    struct file *owner; /* borrowed */
    char *name;
    uint64_t start, end; /* among the dataset's bytes */
    uint64_t offset;     /* in the file */
    struct once opening;
    struct file *file;
};

struct external {
    struct array base;
    struct file *file;
    size_t count;
    struct segment segments[];
};

static int open_segment(void *context)
{
    struct segment *segment = context;
    /* Or a reader would get a new version of this segment after old ones of the others. */
    if (!file_is_current(segment->owner))
        return fail(ESTALE, "it has changed since it was opened");
    int status = confine_open(segment->owner, segment->name, &segment->file);
    return status == 0 || error_is_transient(status) ? status : -EIO;
}

/* nullptr past the last. */
static struct segment *find_segment(struct external *external, uint64_t position)
{
    size_t low = 0;
    for (size_t high = external->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (external->segments[middle].end <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < external->count ? &external->segments[low] : nullptr;
}

/* `selection` starts at the origin, and `position` is where its first item lies. */
static int read_segment(struct segment *segment, uint64_t position, size_t item_size,
                        const uint64_t *shape, const struct selection *selection, void *out)
{
    int status = once_run(&segment->opening, open_segment, segment);
    if (status == 0)
        status = stored_read(segment->file, segment->offset + (position - segment->start),
                             item_size, shape, selection, out);
    return fail_within(status, "the external file \"%s\"", segment->name);
}

/* For an element that lies across segments. */
static int read_bytes(struct external *external, uint64_t position, size_t size, char *out)
{
    while (size > 0) {
        struct segment *segment = find_segment(external, position);
        if (!segment)
            return fail(EIO, "its external files cover only %" PRIu64 " of its bytes", position);
        size_t piece = MIN(size, segment->end - position);
        TRY(read_segment(segment, position, piece, nullptr, &(struct selection){}, out));
        position += piece;
        out += piece;
        size -= piece;
    }
    return 0;
}

static int read_array(struct array *array, const struct selection *selection, void *out,
                      struct arena *arena)
{
    struct external *external = (struct external *)array;
    struct selection part = *selection;
    uint64_t first = 0;
    uint64_t last = 0;
    int split = -1;
    for (int axis = 0; axis < array->rank; axis++) {
        const struct range *range = &selection->axes[axis];
        first = first * array->shape[axis] + range->start;
        last = last * array->shape[axis] + range->start + (range->count - 1) * range->step;
        part.axes[axis].start = 0;
        if (split < 0 && range->count > 1)
            split = axis;
    }
    size_t size = array->type->size;
    struct segment *segment = find_segment(external, first * size);
    if (segment && (last + 1) * size <= segment->end)
        return read_segment(segment, first * size, size, array->shape, &part, out);
    if (split < 0)
        return read_bytes(external, first * size, size, out);

    TRY(work_check());
    part = *selection;
    struct range *half = &part.axes[split];
    half->count /= 2;
    TRY(read_array(array, &part, out, arena));
    char *rest = (char *)out + selection_count(&part) * size;
    half->start += half->count * half->step;
    half->count = selection->axes[split].count - half->count;
    return read_array(array, &part, rest, arena);
}

static void plan_array(struct array *array, const struct selection *selection, struct plan *plan)
{
    plan->route = "mapped";
    plan->bytes_decoded += selection_count(selection) * array->type->size;
}

static void destroy_array(struct array *array)
{
    struct external *external = (struct external *)array;
    for (size_t i = 0; i < external->count; i++) {
        free(external->segments[i].name);
        file_unref(external->segments[i].file);
    }
    file_unref(external->file);
}

static int take_segments(struct external *external, struct wire *storage)
{
    uint64_t position = 0;
    for (size_t i = 0; i < external->count; i++) {
        struct segment *segment = &external->segments[i];
        segment->owner = external->file;
        segment->name = format_text("%s", wire_take_text(storage));
        if (!segment->name)
            return -ENOMEM;
        segment->offset = wire_take_at_most(storage, INT64_MAX);
        uint64_t size = wire_take(storage);
        segment->start = position;
        position += MIN(size, INT64_MAX - position);
        segment->end = position;
    }
    return wire_status(storage);
}

int external_array(const struct place *place, struct wire *storage, struct dtype *stored_type,
                   struct array **out)
{
    static const struct array_ops ops = {read_array, plan_array, destroy_array};
    size_t count = wire_take_count(storage);
    struct array *array;
    TRY(array_new(sizeof(struct external) + count * sizeof(struct segment), &ops, stored_type,
                  place->rank, place->shape, &array));
    struct external *external = (struct external *)array;
    external->file = file_ref(place->file);
    external->count = count;
    int status = take_segments(external, storage);
    if (status < 0)
        array_unref(array);
    else
        *out = array;
    return status;
}
