/* region.c: the elements that one side of a virtual dataset's mapping selects. */
#include "hdf5/region.h"

#include <stdckdint.h>

uint64_t pattern_count_before(const struct pattern *pattern, uint64_t position)
{
    if (position <= pattern->start)
        return 0;
    uint64_t distance = position - pattern->start;
    uint64_t count = distance / pattern->stride * pattern->block +
                     MIN(distance % pattern->stride, pattern->block);
    return MIN(count, pattern->length);
}

uint64_t pattern_end(const struct pattern *pattern)
{
    if (pattern->length == 0)
        return 0;
    if (pattern_count_before(pattern, INT64_MAX) < pattern->length)
        return UNLIMITED;
    return pattern_position(pattern, pattern->length - 1) + 1;
}

static bool find_ordinal(const struct pattern *pattern, uint64_t position, uint64_t *ordinal)
{
    *ordinal = pattern_count_before(pattern, position);
    return *ordinal < pattern->length && pattern_position(pattern, *ordinal) == position;
}

/* How many items of `range` lie before `position`. */
static uint64_t items_before(const struct range *range, uint64_t position)
{
    if (position <= range->start)
        return 0;
    return MIN(divide_up(position - range->start, range->step), range->count);
}

bool pattern_next_match(const struct pattern *pattern, const struct range *range, uint64_t *next,
                        struct range *indexes, struct range *ordinals)
{
    uint64_t index = MAX(*next, items_before(range, pattern->start));
    uint64_t end = items_before(range, pattern_end(pattern));
    if (index < end && pattern->stride == pattern->block) {
        *indexes = (struct range){index, end - index, 1};
        *ordinals = (struct range){range->start + index * range->step - pattern->start, end - index,
                                   range->step};
        *next = end;
        return true;
    }
    *indexes = *ordinals = (struct range){0, 0, 1};
    for (uint64_t ordinal; index < end; index++) {
        if (!find_ordinal(pattern, range->start + index * range->step, &ordinal))
            continue;
        if (indexes->count == 0) {
            indexes->start = index;
            ordinals->start = ordinal;
        } else if (indexes->count == 1) {
            indexes->step = index - indexes->start;
            ordinals->step = ordinal - ordinals->start;
        } else if (index != indexes->start + indexes->count * indexes->step ||
                   ordinal != ordinals->start + indexes->count * ordinals->step) {
            break;
        }
        ordinals->count = ++indexes->count;
    }
    *next = index;
    return indexes->count > 0;
}

uint64_t box_count(const struct box *box, int rank)
{
    uint64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        if (ckd_mul(&count, count, box->axes[axis].length))
            count = UNLIMITED;
    return count;
}

static int make_boxes(struct region *region, size_t count, struct arena *arena)
{
    size_t rank = (size_t)region->rank;
    region->boxes =
        arena_allocate(arena, MAX(count, 1) * (sizeof(struct box) + rank * sizeof(struct pattern)));
    if (!region->boxes)
        return -ENOMEM;
    struct pattern *patterns = (struct pattern *)(region->boxes + count);
    for (size_t i = 0; i < count; i++)
        region->boxes[i] = (struct box){0, patterns + i * rank};
    region->box_count = count;
    return 0;
}

int region_of_shape(int rank, const uint64_t *shape, struct arena *arena, struct region *out)
{
    *out = (struct region){.rank = rank, .unlimited_axis = -1};
    TRY(make_boxes(out, 1, arena));
    for (int axis = 0; axis < rank; axis++)
        out->boxes->axes[axis] = (struct pattern){0, 1, 1, shape[axis]};
    return 0;
}

static int fail_damaged(void)
{
    return fail(EIO, "a mapping is damaged");
}

static int take_regular(struct wire *in, struct arena *arena, struct region *region)
{
    TRY(make_boxes(region, 1, arena));
    for (int axis = 0; axis < region->rank; axis++) {
        struct pattern *pattern = &region->boxes->axes[axis];
        pattern->start = wire_take_at_most(in, INT64_MAX);
        uint64_t stride = wire_take(in);
        uint64_t count = wire_take(in);
        uint64_t block = wire_take(in);
        bool is_one_block = count <= 1 || block == 0;
        pattern->stride = is_one_block ? 1 : stride;
        pattern->block = is_one_block ? 1 : block;
        if (pattern->stride < pattern->block || pattern->stride > INT64_MAX)
            return fail_damaged();
        if (count == UNLIMITED || block == UNLIMITED) {
            if (region->unlimited_axis >= 0)
                return fail_damaged();
            region->unlimited_axis = axis;
            pattern->length = UNLIMITED;
        } else if (ckd_mul(&pattern->length, count, block) || pattern_end(pattern) == UNLIMITED) {
            return fail_damaged();
        }
    }
    return 0;
}

/* A block's corners. Returns how many runs along the last axis it has. */
static uint64_t take_block(struct wire *in, int rank, struct pattern *axes)
{
    for (int axis = 0; axis < rank; axis++)
        axes[axis] = (struct pattern){wire_take_at_most(in, INT64_MAX - 1), 1, 1, 0};
    for (int axis = 0; axis < rank; axis++) {
        uint64_t last = wire_take_at_most(in, INT64_MAX - 1);
        in->failed |= last < axes[axis].start;
        axes[axis].length = last - axes[axis].start + 1;
    }
    return box_count(&(struct box){0, axes}, rank - 1);
}

static int compare_boxes(const void *a, const void *b, void *rank)
{
    const struct pattern *first = ((const struct box *)a)->axes;
    const struct pattern *second = ((const struct box *)b)->axes;
    for (int axis = 0; axis < *(int *)rank; axis++)
        if (first[axis].start != second[axis].start)
            return first[axis].start < second[axis].start ? -1 : 1;
    return 0;
}

/* Blocks side by side interleave in C order, so each is cut into its rows. */
static int take_blocks(struct wire *in, struct arena *arena, size_t budget, struct region *region)
{
    int rank = region->rank;
    size_t block_count = wire_take_count(in);
    struct pattern block[MAX_RANK];
    struct wire rehearsal = *in;
    uint64_t total = 0;
    for (size_t i = 0; i < block_count && total <= budget; i++) {
        uint64_t rows = take_block(&rehearsal, rank, block);
        total += MIN(rows, budget + 1);
    }
    TRY(wire_status(&rehearsal));
    if (total > budget)
        return fail_too_many_mappings();
    TRY(make_boxes(region, total, arena));
    struct box *box = region->boxes;
    for (size_t i = 0; i < block_count; i++) {
        for (uint64_t row = take_block(in, rank, block); row-- > 0; box++) {
            box->axes[rank - 1] = block[rank - 1];
            uint64_t rest = row;
            for (int axis = rank - 2; axis >= 0; rest /= block[axis--].length)
                box->axes[axis] =
                    (struct pattern){block[axis].start + rest % block[axis].length, 1, 1, 1};
        }
    }
    qsort_r(region->boxes, total, sizeof *box, compare_boxes, &rank);
    for (box = region->boxes; box + 1 < region->boxes + total; box++)
        if (ckd_add(&box[1].first, box->first, box->axes[rank - 1].length))
            return fail_damaged();
    return 0;
}

int region_take(struct wire *in, struct arena *arena, size_t *budget, struct region *out)
{
    enum region_kind kind = wire_take_at_most(in, REGION_BLOCKS);
    *out = (struct region){.is_all = kind == REGION_ALL, .unlimited_axis = -1};
    out->rank = (int)wire_take_at_most(in, MAX_RANK);
    if (kind == REGION_REGULAR)
        TRY(take_regular(in, arena, out));
    if (kind == REGION_BLOCKS) {
        TRY(out->rank > 0 ? take_blocks(in, arena, *budget, out) : fail_damaged());
        *budget -= out->box_count;
    }
    return wire_status(in);
}

uint64_t region_count(const struct region *region)
{
    if (region->box_count == 0)
        return 0;
    const struct box *last = &region->boxes[region->box_count - 1];
    uint64_t count = box_count(last, region->rank);
    return count > UNLIMITED - last->first ? UNLIMITED : last->first + count;
}
