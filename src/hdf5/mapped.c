/* mapped.c: the mapped route: finds the mappings that a read touches, and fills in the rest. */
#include "hdf5/mapped.h"

#include "hdf5/routes.h"

enum {
    /* Overlapping mappings of virtual datasets multiply with each level. */
    SPARE_NESTED_READS = 1 << 16,
    NESTED_READS_PER_ELEMENT = 16
};

/* A mapping's extent along one axis. Sorted by `low`, they are a binary search tree in which the
 * middle of each range is its root. */
struct interval {
    uint64_t low, high;
    uint64_t highest; /* in its subtree */
    size_t mapping;
};

struct mapped {
    struct array base;
    struct blueprint *blueprint;
    const struct mapping *mappings;
    size_t count;
    int indexed_axis;
    struct interval *intervals;
};

static thread_local struct {
    int depth;
    uint64_t reads_left;
} nesting;

void blueprint_free(struct blueprint *blueprint)
{
    origins_release(&blueprint->origins);
    buffer_free(&blueprint->mappings);
    free(blueprint);
}

static int compare_intervals(const void *a, const void *b)
{
    uint64_t first = ((const struct interval *)a)->low;
    uint64_t second = ((const struct interval *)b)->low;
    return (first > second) - (first < second);
}

static uint64_t link_intervals(struct interval *intervals, size_t count)
{
    if (count == 0)
        return 0;
    struct interval *root = &intervals[count / 2];
    uint64_t left = link_intervals(intervals, count / 2);
    uint64_t right = link_intervals(root + 1, (count - 1) / 2);
    root->highest = MAX(root->high, MAX(left, right));
    return root->highest;
}

/* The axis along which a position meets the fewest mappings. */
static int choose_axis(const struct mapped *mapped)
{
    int best = 0;
    double fewest = 0;
    for (int axis = 0; axis < mapped->base.rank; axis++) {
        double covered = 0;
        for (size_t i = 0; i < mapped->count; i++) {
            const struct pattern *pattern = &mapped->mappings[i].target.axes[axis];
            covered += pattern->length ? (double)(pattern_end(pattern) - pattern->start) : 0;
        }
        covered /= (double)MAX(mapped->base.shape[axis], 1);
        if (axis == 0 || covered < fewest) {
            best = axis;
            fewest = covered;
        }
    }
    return best;
}

static int build_index(struct mapped *mapped)
{
    mapped->intervals = allocate(mapped->count + 1, sizeof *mapped->intervals);
    if (!mapped->intervals)
        return -ENOMEM;
    mapped->indexed_axis = choose_axis(mapped);
    for (size_t i = 0; i < mapped->count; i++) {
        const struct pattern *pattern = &mapped->mappings[i].target.axes[mapped->indexed_axis];
        mapped->intervals[i] = mapped->base.rank > 0
                                   ? (struct interval){pattern->start, pattern_end(pattern), 0, i}
                                   : (struct interval){0, 1, 0, i};
    }
    qsort(mapped->intervals, mapped->count, sizeof *mapped->intervals, compare_intervals);
    link_intervals(mapped->intervals, mapped->count);
    return 0;
}

static void find_touched(const struct interval *intervals, size_t count, uint64_t first,
                         uint64_t last, struct buffer *touched)
{
    const struct interval *root = &intervals[count / 2];
    if (count == 0 || root->highest <= first)
        return;
    find_touched(intervals, count / 2, first, last, touched);
    if (root->low > last)
        return;
    if (root->high > first)
        buffer_append(touched, &root->mapping, sizeof root->mapping);
    find_touched(root + 1, (count - 1) / 2, first, last, touched);
}

static int compare_indexes(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static int transfer_touched(const struct mapped *mapped, const struct transfer *transfer,
                            size_t *touched, size_t count)
{
    if (count > 1)
        qsort(touched, count, sizeof *touched, compare_indexes);
    /* A mapping that covers everything hides the fill value and all mappings before it. */
    size_t first = count;
    while (first > 0 && !mapping_covers(&mapped->mappings[touched[first - 1]], transfer->selection))
        first--;
    if (first == 0 && transfer->out)
        repeat_item((struct span){mapped->blueprint->fill, transfer->element_size}, transfer->out,
                    selection_count(transfer->selection) * transfer->element_size);
    for (size_t i = first ? first - 1 : 0; i < count; i++) {
        int status = mapping_transfer(&mapped->mappings[touched[i]], transfer);
        if (status < 0 && (!transfer->plan || error_is_transient(status)))
            return status;
    }
    return 0;
}

static int run_transfer(const struct mapped *mapped, struct transfer *transfer)
{
    const struct selection *selection = transfer->selection;
    uint64_t elements = MIN(selection_count(selection), UINT32_MAX);
    if (nesting.depth == 0)
        nesting.reads_left = SPARE_NESTED_READS + NESTED_READS_PER_ELEMENT * elements;
    else
        transfer->pieces_left = &nesting.reads_left;
    struct range range =
        selection->rank > 0 ? selection->axes[mapped->indexed_axis] : (struct range){0, 1, 1};
    struct buffer touched = {};
    find_touched(mapped->intervals, mapped->count, range.start,
                 range.start + (range.count - 1) * range.step, &touched);
    int status = buffer_status(&touched);
    nesting.depth++;
    if (status == 0)
        status = transfer_touched(mapped, transfer, (size_t *)touched.data,
                                  touched.size / sizeof(size_t));
    nesting.depth--;
    buffer_free(&touched);
    return status;
}

static int read_array(struct array *array, const struct selection *selection, void *out,
                      struct arena *arena)
{
    return run_transfer((struct mapped *)array, &(struct transfer){selection, array->type->size,
                                                                   out, arena, nullptr, nullptr});
}

static void plan_array(struct array *array, const struct selection *selection, struct plan *plan)
{
    struct transfer transfer = {selection, array->type->size, nullptr, nullptr, plan, nullptr};
    int status = selection_count(selection) ? run_transfer((struct mapped *)array, &transfer) : 0;
    if (error_is_transient(status))
        plan->failure = status;
    plan->route = "mapped";
}

static void destroy_array(struct array *array)
{
    struct mapped *mapped = (struct mapped *)array;
    blueprint_free(mapped->blueprint);
    free(mapped->intervals);
}

int mapped_array(struct blueprint *blueprint, int rank, const uint64_t *shape, struct array **out)
{
    static const struct array_ops ops = {read_array, plan_array, destroy_array};
    struct array *array;
    int status =
        array_new(sizeof(struct mapped), &ops, blueprint->origins.type, rank, shape, &array);
    if (status < 0) {
        blueprint_free(blueprint);
        return status;
    }
    struct mapped *mapped = (struct mapped *)array;
    mapped->blueprint = blueprint;
    mapped->mappings = (struct mapping *)blueprint->mappings.data;
    mapped->count = blueprint->mappings.size / sizeof(struct mapping);
    status = build_index(mapped);
    if (status < 0)
        array_unref(array);
    else
        *out = array;
    return status;
}
