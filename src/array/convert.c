/* convert.c: an array whose elements are made from those of another. */
#include "array/basic.h"
#include "array/cache.h"
#include "array/scan.h"
#include "base/threads.h"

struct converted {
    struct array array;
    struct conversion conversion;
};

struct conversion_job {
    struct converted *self;
    const char *values;
    size_t count;
    char *out;
    struct arena *arena;
};

enum {
    ELEMENTS_EACH_STEP = 1 << 18
};

static int convert_step(void *context, size_t index)
{
    const struct conversion_job *job = context;
    const struct converted *self = job->self;
    size_t first = index * ELEMENTS_EACH_STEP;
    return self->conversion.convert(self->conversion.context,
                                    job->values + first * self->array.base->type->size,
                                    MIN(ELEMENTS_EACH_STEP, job->count - first),
                                    job->out + first * self->array.type->size, job->arena);
}

/* Reads `count` elements of `part`, a slice of the base, and converts them. */
static int convert_run(struct conversion_job job, struct array *part, uint64_t first)
{
    size_t size = job.count * part->type->size;
    char *values = cache_borrow(size);
    if (!values)
        return -ENOMEM;
    struct arena temporary = {};
    job.values = values;
    job.out += first * job.self->array.type->size;
    int status = array_read_run(part, first, job.count, values,
                                job.self->array.type->is_variable ? job.arena : &temporary);
    if (status == 0)
        status = threads_for(divide_up(job.count, ELEMENTS_EACH_STEP), convert_step, &job);
    arena_free(&temporary);
    cache_return(values, size);
    return status;
}

struct piecewise_job {
    struct conversion_job whole;
    struct array *part;
    uint64_t piece;
};

static int convert_piece(void *context, size_t index)
{
    const struct piecewise_job *job = context;
    struct conversion_job run = job->whole;
    uint64_t first = index * job->piece;
    run.count = MIN(job->piece, job->part->count - first);
    return convert_run(run, job->part, first);
}

/* In pieces, since the base's elements may be far larger than ours, as a compound is than a field.
 */
static int converted_read(struct array *array, const struct selection *selection, void *out,
                          struct arena *arena)
{
    struct converted *self = (struct converted *)array;
    struct piecewise_job job = {.whole = {.self = self, .out = out, .arena = arena}};
    TRY(array_slice(self->array.base, selection, 0, &job.part));
    struct pace pace = scan_pace_for(job.part, job.part->type->size);
    job.piece = job.part->count * pace.weight <= 4 * MIB ? job.part->count : pace.piece;
    int status = threads_pipeline(divide_up(job.part->count, job.piece), pace.depth, convert_piece,
                                  nullptr, &job);
    array_unref(job.part);
    return status;
}

static void release(struct conversion conversion)
{
    if (conversion.destroy)
        conversion.destroy(conversion.context);
}

static void converted_destroy(struct array *array)
{
    release(((struct converted *)array)->conversion);
}

int array_convert(struct array *base, struct dtype *type, struct conversion conversion,
                  struct array **out)
{
    static const struct array_ops ops = {.read = converted_read, .destroy = converted_destroy};
    int status =
        array_new_around(sizeof(struct converted), &ops, base, type, base->rank, base->shape, out);
    if (status == 0)
        ((struct converted *)*out)->conversion = conversion;
    else
        release(conversion);
    return status;
}
