/* mapping.c: one box of a virtual dataset, and the reads of its source that fill it. */
#include "hdf5/mapping.h"

#include "array/cache.h"

/* The reading of some of a mapping's elements, densely and in order. */
struct fetch {
    const struct transfer *transfer;
    struct array *source;
    const struct region *from;
    char *out; /* moves on */
};

static int fetch_selection(struct fetch *fetch, const struct selection *selection)
{
    for (int axis = 0; axis < selection->rank; axis++) {
        const struct range *range = &selection->axes[axis];
        if (range->start + (range->count - 1) * range->step >= fetch->source->shape[axis])
            return fail(EIO, "it is smaller than its mapping says");
    }
    const struct transfer *transfer = fetch->transfer;
    if (transfer->plan) {
        array_plan(fetch->source, selection, transfer->plan);
        return work_check();
    }
    TRY(array_read(fetch->source, selection, fetch->out, transfer->arena));
    fetch->out += selection_count(selection) * transfer->element_size;
    return work_check();
}

/* How many of `ordinals`, from the first, have evenly spaced positions. */
static uint64_t count_even(const struct pattern *pattern, const struct range *ordinals)
{
    if (pattern->stride == pattern->block || ordinals->step % pattern->block == 0)
        return ordinals->count;
    uint64_t left_in_block = pattern->block - ordinals->start % pattern->block;
    return MIN(ordinals->count, divide_up(left_in_block, ordinals->step));
}

/* `ordinals` count along each axis of `box`. */
static int fetch_from_box(struct fetch *fetch, const struct box *box, struct selection ordinals)
{
    struct selection positions = {.rank = ordinals.rank};
    int split = -1;
    int last_uneven = -1;
    for (int axis = 0; axis < ordinals.rank; axis++) {
        const struct pattern *pattern = &box->axes[axis];
        const struct range *range = &ordinals.axes[axis];
        uint64_t start = pattern_position(pattern, range->start);
        positions.axes[axis] = (struct range){start, range->count, 1};
        if (range->count > 1)
            positions.axes[axis].step =
                pattern_position(pattern, range->start + range->step) - start;
        if (split < 0 && range->count > 1)
            split = axis;
        if (count_even(pattern, range) < range->count)
            last_uneven = axis;
    }
    if (last_uneven < 0)
        return fetch_selection(fetch, &positions);
    /* Only pieces of the first axis that is longer than 1 follow each other in the output. */
    struct range *piece = &ordinals.axes[split];
    for (struct range rest = *piece; rest.count > 0; rest.count -= piece->count) {
        *piece = rest;
        piece->count = last_uneven == split ? count_even(&box->axes[split], &rest) : 1;
        TRY(fetch_from_box(fetch, box, ordinals));
        rest.start += piece->count * rest.step;
    }
    return 0;
}

static const struct box *find_box(const struct region *region, uint64_t ordinal)
{
    size_t low = 0;
    for (size_t high = region->box_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(region->boxes[middle].first <= ordinal ? &low : &high) = middle;
    }
    return &region->boxes[low];
}

static int fetch_run(struct fetch *fetch, uint64_t first, uint64_t count)
{
    int rank = fetch->from->rank;
    while (count > 0) {
        const struct box *box = find_box(fetch->from, first);
        uint64_t lengths[MAX_RANK];
        for (int axis = 0; axis < rank; axis++)
            lengths[axis] = box->axes[axis].length;
        uint64_t within = first - box->first;
        struct selection ordinals;
        uint64_t taken = selection_from_run(&ordinals, rank, lengths, within,
                                            MIN(count, box_count(box, rank) - within));
        TRY(fetch_from_box(fetch, box, ordinals));
        first += taken;
        count -= taken;
    }
    return 0;
}

/* For sides of different shapes: cuts `ordinals`, from `axis` on, into runs of consecutive ones. */
static int fetch_in_runs(struct fetch *fetch, const struct box *target,
                         const struct selection *ordinals, int axis, uint64_t first)
{
    if (axis == ordinals->rank)
        return fetch_run(fetch, first, 1);
    uint64_t stride = 1;
    bool is_whole_within = true;
    for (int inner = axis + 1; inner < ordinals->rank; inner++) {
        stride *= target->axes[inner].length;
        is_whole_within &= ordinals->axes[inner].count == target->axes[inner].length;
    }
    const struct range *range = &ordinals->axes[axis];
    if (is_whole_within && range->step == 1)
        return fetch_run(fetch, first + range->start * stride, range->count * stride);
    for (uint64_t i = 0; i < range->count; i++)
        TRY(fetch_in_runs(fetch, target, ordinals, axis + 1,
                          first + (range->start + i * range->step) * stride));
    return 0;
}

/* Carries `ordinals` over to the source's box, if the two differ only by axes of length 1. */
static bool carry_over(const struct box *target, const struct selection *ordinals,
                       const struct region *from, struct selection *out)
{
    out->rank = from->rank;
    int own = 0;
    for (int axis = 0; axis < from->rank; axis++) {
        uint64_t length = from->boxes->axes[axis].length;
        out->axes[axis] = (struct range){0, 1, 1};
        if (length == 1)
            continue;
        while (own < ordinals->rank && target->axes[own].length == 1)
            own++;
        if (own == ordinals->rank || target->axes[own].length != length)
            return false;
        out->axes[axis] = ordinals->axes[own++];
    }
    return true;
}

static int fetch_ordinals(const struct mapping *mapping, const struct transfer *transfer,
                          const struct selection *ordinals, char *out)
{
    const struct region *from = mapping->from.is_all ? &mapping->origin->whole : &mapping->from;
    struct fetch fetch = {transfer, mapping->origin->array, from, out};
    if (from->rank != fetch.source->rank || region_count(from) != mapping->total)
        return fail(EIO, "its shape is not what its mapping says");
    struct selection carried;
    if (from->box_count == 1 && box_count(&mapping->target, ordinals->rank) == mapping->total &&
        carry_over(&mapping->target, ordinals, from, &carried))
        return fetch_from_box(&fetch, from->boxes, carried);
    return fetch_in_runs(&fetch, &mapping->target, ordinals, 0, mapping->target.first);
}

/* `indexes` are the places in the output of the elements `ordinals`. */
static int transfer_piece(const struct mapping *mapping, const struct transfer *transfer,
                          const struct selection *indexes, const struct selection *ordinals)
{
    if (transfer->plan)
        return fetch_ordinals(mapping, transfer, ordinals, nullptr);
    uint64_t shape[MAX_RANK];
    uint64_t counts[MAX_RANK];
    uint64_t first = 0;
    uint64_t last = 0;
    for (int axis = 0; axis < indexes->rank; axis++) {
        const struct range *range = &indexes->axes[axis];
        shape[axis] = transfer->selection->axes[axis].count;
        counts[axis] = range->count;
        first = first * shape[axis] + range->start;
        last = last * shape[axis] + range->start + (range->count - 1) * range->step;
    }
    size_t size = transfer->element_size;
    uint64_t count = selection_count(indexes);
    if (last - first + 1 == count)
        return fetch_ordinals(mapping, transfer, ordinals, transfer->out + first * size);
    char *dense = cache_borrow(count * size);
    int status = dense ? fetch_ordinals(mapping, transfer, ordinals, dense) : -ENOMEM;
    if (status == 0) {
        struct selection all;
        selection_all(&all, indexes->rank, counts);
        selection_copy(size, dense, counts, &all, transfer->out, shape, indexes);
    }
    cache_return(dense, count * size);
    return status;
}

static int transfer_from_axis(const struct mapping *mapping, const struct transfer *transfer,
                              int axis, struct selection *indexes, struct selection *ordinals)
{
    if (axis == indexes->rank) {
        if (transfer->pieces_left && *transfer->pieces_left == 0)
            return fail(EIO, "its virtual sources overlap too many times over to be read");
        if (transfer->pieces_left)
            --*transfer->pieces_left;
        TRY(origin_open(mapping->origin));
        return origin_blame(mapping->origin, transfer_piece(mapping, transfer, indexes, ordinals));
    }
    uint64_t next = 0;
    while (pattern_next_match(&mapping->target.axes[axis], &transfer->selection->axes[axis], &next,
                              &indexes->axes[axis], &ordinals->axes[axis]))
        TRY(transfer_from_axis(mapping, transfer, axis + 1, indexes, ordinals));
    return 0;
}

int mapping_transfer(const struct mapping *mapping, const struct transfer *transfer)
{
    struct selection indexes;
    struct selection ordinals;
    indexes.rank = ordinals.rank = transfer->selection->rank;
    return transfer_from_axis(mapping, transfer, 0, &indexes, &ordinals);
}

bool mapping_covers(const struct mapping *mapping, const struct selection *selection)
{
    for (int axis = 0; axis < selection->rank; axis++) {
        const struct range *range = &selection->axes[axis];
        const struct pattern *pattern = &mapping->target.axes[axis];
        uint64_t end = range->start + (range->count - 1) * range->step + 1;
        if (pattern_count_before(pattern, end) - pattern_count_before(pattern, range->start) !=
            end - range->start)
            return false;
    }
    return true;
}
