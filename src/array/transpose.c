/* transpose.c: reverses the axes of an array, in blocks that fit the processor's cache. */
#include "array/basic.h"
#include "array/cache.h"
#include "base/threads.h"

#define BLOCK_BYTES (256 * KIB)
/* The run along either side of a block below which it is moved inefficiently. */
#define LEAST_RUN_BYTES ((size_t)256)
/* A band of unchunked data is this large, unless its runs in the source would be too short. */
#define BAND_BYTES (32 * MIB)

/* One read, in the base's axis order, cut into a grid of blocks. */
struct turning {
    struct array *base;
    struct selection wanted;
    uint64_t block[MAX_RANK];
    uint64_t lead[MAX_RANK]; /* what the first block lacks, so that the others align with tiles */
    uint64_t blocks[MAX_RANK];
    char *out;
    struct arena *arena;
};

static void transpose_selection(const struct selection *selection, struct selection *out)
{
    out->rank = selection->rank;
    for (int axis = 0; axis < selection->rank; axis++)
        out->axes[axis] = selection->axes[selection->rank - 1 - axis];
}

/* Chooses blocks of whole tiles, and returns how many there are. */
static size_t transpose_cut(struct turning *turning)
{
    const struct array *base = turning->base;
    uint64_t bytes = base->type->size;
    uint64_t least_run = divide_up(LEAST_RUN_BYTES, bytes);
    for (int axis = 0; axis < base->rank; axis++) {
        struct range range = turning->wanted.axes[axis];
        uint64_t tile = divide_up(base->tile[axis], range.step);
        turning->lead[axis] = range.step == 1 ? range.start % tile : 0;
        turning->block[axis] = axis == 0 ? roundup(least_run, tile) : tile;
        bytes *= MIN(turning->block[axis], range.count);
    }
    size_t total = 1;
    for (int axis = base->rank - 1; axis >= 0; axis--) {
        uint64_t extent = turning->lead[axis] + turning->wanted.axes[axis].count;
        uint64_t factor = MAX(MIN(divide_up(extent, turning->block[axis]), BLOCK_BYTES / bytes), 1);
        turning->block[axis] *= factor;
        bytes *= factor;
        turning->blocks[axis] = divide_up(extent, turning->block[axis]);
        total *= turning->blocks[axis];
    }
    return total;
}

/* Sets `part` to one block, and `box` to where it goes; returns its offset in the output. */
static size_t transpose_locate(const struct turning *turning, size_t index, struct selection *part,
                               struct box_copy *box)
{
    *part = turning->wanted;
    *box = (struct box_copy){.rank = part->rank, .item_size = turning->base->type->size};
    size_t offset = 0;
    size_t stride = box->item_size;
    for (int axis = 0; axis < part->rank; axis++) {
        struct range *range = &part->axes[axis];
        uint64_t lead = turning->lead[axis];
        uint64_t edge = index % turning->blocks[axis] * turning->block[axis];
        uint64_t first = MAX(edge, lead) - lead;
        uint64_t count = MIN(edge + turning->block[axis] - lead, range->count) - first;
        index /= turning->blocks[axis];
        box->count[part->rank - 1 - axis] = count;
        box->to_stride[part->rank - 1 - axis] = stride;
        offset += first * stride;
        stride *= range->count;
        *range = (struct range){range->start + first * range->step, count, range->step};
    }
    return offset;
}

/* Turning straight into the output would write to many far-apart rows at once, which evict each
 * other from the processor's cache. So a strip is turned in `spare`, and then moved in long runs.
 */
static void transpose_move(struct box_copy placing, const char *values, char *spare,
                           size_t strip_rows, char *out)
{
    struct box_copy turning = placing;
    size_t read_stride = placing.item_size;
    size_t spare_stride = placing.item_size;
    for (int axis = 0, mirror = placing.rank - 1; mirror >= 0; axis++, mirror--) {
        turning.from_stride[axis] = read_stride;
        read_stride *= placing.count[axis];
        turning.to_stride[mirror] = placing.from_stride[mirror] = spare_stride;
        spare_stride *= placing.count[mirror];
    }
    uint64_t rows = placing.count[0];
    for (uint64_t row = 0; row < rows; row += strip_rows) {
        turning.count[0] = placing.count[0] = MIN(strip_rows, rows - row);
        box_copy_run(&turning, values + row * placing.item_size, spare);
        box_copy_run(&placing, spare, out + row * placing.to_stride[0]);
    }
}

static int transpose_block(void *context, size_t index)
{
    const struct turning *turning = context;
    struct selection part;
    struct box_copy box;
    char *out = turning->out + transpose_locate(turning, index, &part, &box);
    size_t size = selection_count(&part) * box.item_size;
    size_t row_size = size / MAX(box.count[0], 1);
    size_t strip_rows = MIN(divide_up(CACHE_LINE, box.item_size), box.count[0]);
    size_t total = size + strip_rows * row_size;
    char *values = cache_borrow(total);
    if (!values)
        return -ENOMEM;
    int status = array_read(turning->base, &part, values, turning->arena);
    if (status == 0)
        transpose_move(box, values, values + size, strip_rows, out);
    cache_return(values, total);
    return status;
}

static int transpose_read(struct array *array, const struct selection *selection, void *out,
                          struct arena *arena)
{
    struct turning turning = {.base = array->base, .out = out, .arena = arena};
    transpose_selection(selection, &turning.wanted);
    int long_axes = 0;
    for (int axis = 0; axis < selection->rank; axis++)
        long_axes += selection->axes[axis].count > 1;
    if (long_axes <= 1)
        return array_read(turning.base, &turning.wanted, out, arena);
    return threads_for(transpose_cut(&turning), transpose_block, &turning);
}

static void transpose_plan(struct array *array, const struct selection *selection,
                           struct plan *plan)
{
    struct selection stored;
    transpose_selection(selection, &stored);
    array_plan(array->base, &stored, plan);
}

/* Neighbours in unchunked data lie along our first long axis, and are cheapest read together. */
static void transpose_widen_tile(struct array *array)
{
    for (int axis = 0; axis < array->rank; axis++)
        if (array->tile[axis] > 1)
            return;
    int axis = 0;
    while (axis < array->rank && array->shape[axis] == 1)
        axis++;
    if (axis == array->rank || array->count <= array->shape[axis])
        return;
    size_t size = array->type->size;
    uint64_t layer_bytes = array->count / array->shape[axis] * size;
    uint64_t run = MIN(BAND_BYTES / layer_bytes, 16 * LEAST_RUN_BYTES / size);
    array->tile[axis] = MIN(MAX(run, divide_up(LEAST_RUN_BYTES, size)), array->shape[axis]);
}

int array_transpose(struct array *base, struct array **out)
{
    static const struct array_ops ops = {.read = transpose_read, .plan = transpose_plan};
    if (base->rank < 2) {
        *out = array_ref(base);
        return 0;
    }
    uint64_t shape[MAX_RANK];
    for (int axis = 0; axis < base->rank; axis++)
        shape[axis] = base->shape[base->rank - 1 - axis];
    TRY(array_new_around(sizeof(struct array), &ops, base, base->type, base->rank, shape, out));
    for (int axis = 0; axis < base->rank; axis++)
        (*out)->tile[axis] = base->tile[base->rank - 1 - axis];
    transpose_widen_tile(*out);
    return 0;
}
