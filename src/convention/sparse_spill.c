/* sparse_spill.c: the entries of a sparse matrix in a temporary file, grouped across its lines.
 *
 * An entry's position is index * line count + line, and a group is a range of positions. One pass
 * deals the entries out to a block for each group, which is appended to the file when it is full.
 * Each dealer has its own blocks and takes whole lines, so repeated entries keep their order. */
#include <xxhash.h>

#include "array/cache.h"
#include "base/buffer.h"
#include "base/threads.h"
#include "base/work.h"
#include "convention/sparse_entries.h"
#include "source/scratch.h"

enum {
    BLOCK_WORDS = 504,          /* no power of two, or open blocks would share sets of the cache */
    FEWEST_BLOCKS_IN_GROUP = 4, /* on average, so that little of the file is padding */
    DEALT_AT_ONCE = 1 << 18     /* entries, on average */
};

/* The positions of `capacity` entries, and then their values. */
struct block {
    uint64_t words[BLOCK_WORDS];
};

struct written_block {
    uint64_t offset;
    uint64_t checksum; /* since NFS may lose a write without telling the writer */
    size_t count;      /* entries */
};

struct spill {
    struct scratch room;
    uint64_t line_count, group_span;
    size_t value_size, capacity, group_count;
    struct buffer groups[]; /* of struct written_block */
};

struct dealing {
    struct spill *spill;
    const struct sparse *sparse;
    size_t batch_lines;
    _Atomic uint64_t next_line, file_size;
    pthread_mutex_t lock; /* for the groups */
};

struct open_block {
    size_t count;
    struct block block;
};

struct dealer {
    struct dealing *dealing;
    struct open_block *open; /* one for each group */
};

static char *spill_values(const struct spill *spill, struct block *block)
{
    return (char *)(block->words + spill->capacity);
}

static int spill_write_block(struct dealing *dealing, size_t group, struct open_block *open)
{
    size_t size = sizeof open->block;
    struct written_block written = {atomic_fetch_add(&dealing->file_size, size),
                                    XXH3_64bits(&open->block, size), open->count};
    TRY(scratch_write(&dealing->spill->room, written.offset, size, &open->block));
    open->count = 0;
    pthread_mutex_lock(&dealing->lock);
    buffer_append(&dealing->spill->groups[group], &written, sizeof written);
    int status = buffer_status(&dealing->spill->groups[group]);
    pthread_mutex_unlock(&dealing->lock);
    return status;
}

static int spill_deal(void *context, const struct hit *hits, size_t count, const char *values)
{
    const struct dealer *dealer = context;
    const struct spill *spill = dealer->dealing->spill;
    size_t size = spill->value_size;
    for (size_t i = 0; i < count; i++) {
        uint64_t position = hits[i].place * spill->line_count + hits[i].line;
        size_t group = position / spill->group_span;
        struct open_block *open = &dealer->open[group];
        size_t slot = open->count++;
        open->block.words[slot] = position;
        memcpy(spill_values(spill, &open->block) + slot * size, values + hits[i].entry * size,
               size);
        if (open->count == spill->capacity)
            TRY(spill_write_block(dealer->dealing, group, open));
    }
    return 0;
}

static int spill_deal_lines(struct dealer *dealer)
{
    struct dealing *dealing = dealer->dealing;
    const struct sparse *sparse = dealing->sparse;
    uint64_t lines = dealing->spill->line_count, length = sparse->shape[!sparse->compressed_axis];
    struct hunt hunt = {{0, lines, 1}, {0, length, 1}, spill_deal, dealer};
    for (uint64_t at; (at = atomic_fetch_add(&dealing->next_line, dealing->batch_lines)) < lines;) {
        TRY(work_check());
        TRY(sparse_lines_hunt(sparse, &hunt, at, MIN(dealing->batch_lines, lines - at)));
    }
    for (size_t group = 0; group < dealing->spill->group_count; group++)
        if (dealer->open[group].count)
            TRY(spill_write_block(dealing, group, &dealer->open[group]));
    return 0;
}

static int spill_run_dealer(void *context, size_t)
{
    struct dealing *dealing = context;
    size_t size = dealing->spill->group_count * sizeof(struct open_block);
    struct dealer dealer = {dealing, cache_borrow(size)};
    if (!dealer.open)
        return -ENOMEM;
    memset(dealer.open, 0, size);
    int status = spill_deal_lines(&dealer);
    if (status < 0)
        dealing->next_line = dealing->spill->line_count;
    cache_return(dealer.open, size);
    return status;
}

static int spill_fill(struct spill *spill, const struct sparse *sparse, size_t dealers)
{
    uint64_t batch_lines = DEALT_AT_ONCE / (sparse->values->count / spill->line_count + 1);
    struct dealing dealing = {.spill = spill,
                              .sparse = sparse,
                              .batch_lines = MAX(MIN(batch_lines, MOST_BATCH_LINES), 1),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    int status = threads_for(dealers, spill_run_dealer, &dealing);
    pthread_mutex_destroy(&dealing.lock);
    return status;
}

/* A dozen for each band that the cache holds, if their open blocks fit it. More are dealt slower.
 */
static size_t spill_count_groups(const struct sparse *sparse, uint64_t blocks)
{
    uint64_t dense_size = sparse->shape[0] * sparse->shape[1] * sparse->values->type->size;
    uint64_t wanted =
        MIN(dense_size / (cache_limit() / 16), cache_limit() / 8 / sizeof(struct block));
    return MIN(MAX(wanted, SPILL_FEWEST_GROUPS), blocks / FEWEST_BLOCKS_IN_GROUP + 1);
}

/* One for each core, if their open blocks fit the cache and would add little padding. */
static size_t spill_count_dealers(uint64_t blocks, size_t groups)
{
    uint64_t most_open =
        MIN(cache_limit() / 4 / sizeof(struct block), blocks / FEWEST_BLOCKS_IN_GROUP);
    return MAX(MIN(threads_count(), most_open / groups), 1);
}

int spill_new(const struct sparse *sparse, struct spill **out)
{
    size_t value_size = sparse->values->type->size;
    size_t capacity = sizeof(struct block) / (sizeof(uint64_t) + value_size);
    uint64_t blocks = sparse->values->count / capacity;
    size_t groups = spill_count_groups(sparse, blocks);
    size_t dealers = spill_count_dealers(blocks, groups);
    struct spill *spill = allocate(1, sizeof *spill + groups * sizeof *spill->groups);
    if (!spill)
        return -ENOMEM;
    spill->line_count = sparse->shape[sparse->compressed_axis];
    spill->group_span = divide_up(sparse->shape[0] * sparse->shape[1], groups);
    spill->value_size = value_size;
    spill->capacity = capacity;
    spill->group_count = groups;
    uint64_t size;
    int status = multiply_sizes(blocks + dealers * groups, sizeof(struct block), &size);
    if (status >= 0)
        status = scratch_reserve(size, &spill->room);
    if (status >= 0)
        status = spill_fill(spill, sparse, dealers);
    if (status < 0)
        spill_free(spill);
    else
        *out = spill;
    return status;
}

void spill_free(struct spill *spill)
{
    if (!spill)
        return;
    for (size_t i = 0; i < spill->group_count; i++)
        buffer_free(&spill->groups[i]);
    scratch_release(&spill->room);
    free(spill);
}

struct search {
    const struct spill *spill;
    const struct hunt *hunt;
    uint64_t first, reach; /* the box lies in the positions [first, first + reach] */
};

/* True if `range` has `index`, as its `*nth`. */
static inline bool spill_find_in(struct range range, uint64_t index, uint64_t *nth)
{
    uint64_t distance = index - range.start;
    *nth = range.step > 1 ? distance / range.step : distance;
    return index >= range.start && *nth < range.count && *nth * range.step == distance;
}

static int spill_search_block(const struct search *search, struct written_block written)
{
    const struct spill *spill = search->spill;
    const struct hunt *hunt = search->hunt;
    struct block block;
    TRY(scratch_read(&spill->room, written.offset, sizeof block, &block));
    if (XXH3_64bits(&block, sizeof block) != written.checksum)
        return fail(EIO, "the temporary copy of a sparse matrix is damaged");
    struct hit hits[BLOCK_WORDS];
    size_t found = 0;
    for (size_t i = 0; i < written.count; i++) {
        if (block.words[i] - search->first > search->reach)
            continue;
        struct hit *hit = &hits[found];
        hit->entry = i;
        found += spill_find_in(hunt->within, block.words[i] / spill->line_count, &hit->place) &&
                 spill_find_in(hunt->lines, block.words[i] % spill->line_count, &hit->line);
    }
    return hunt->take(hunt->context, hits, found, spill_values(spill, &block));
}

static int spill_search_group(void *context, size_t index)
{
    const struct search *search = context;
    const struct spill *spill = search->spill;
    const struct buffer *group = &spill->groups[search->first / spill->group_span + index];
    const struct written_block *blocks = (const struct written_block *)group->data;
    for (size_t i = 0; i < group->size / sizeof *blocks; i++)
        TRY(spill_search_block(search, blocks[i]));
    return 0;
}

int spill_hunt(const struct spill *spill, const struct hunt *hunt)
{
    struct range lines = hunt->lines, within = hunt->within;
    uint64_t first = within.start * spill->line_count + lines.start;
    uint64_t reach =
        (within.count - 1) * within.step * spill->line_count + (lines.count - 1) * lines.step;
    return threads_for((first + reach) / spill->group_span - first / spill->group_span + 1,
                       spill_search_group, &(struct search){spill, hunt, first, reach});
}
