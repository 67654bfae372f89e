/* key_index_build.c: builds the hash index on all cores, and the same on any number of them.
 *
 * Each thread owns a share of the buckets, and gives every bucket its first keys in row order. The
 * few keys that found theirs full then move on, in row order too. */
#include "base/threads.h"
#include "base/work.h"
#include "table/key_index_layout.h"

enum {
    STEP = 8192, /* keys or buckets that are worth a thread */
    PICKED = 256 /* keys that are sifted for a share at once */
};

struct share {
    struct buffer crowded_out; /* of rows */
    uint64_t duplicates;
};

struct build {
    struct key_index *index;
    struct block *blocks;
    uint64_t *hashes;
    struct share *shares;
    size_t share_count;
};

size_t key_index_size(uint64_t rows)
{
    return (rows / ROWS_PER_BUCKET + 2) * KEY_INDEX_BLOCK;
}

static int hash_keys(void *context, size_t step)
{
    const struct build *build = context;
    for (uint64_t row = step * STEP; row < MIN((step + 1) * STEP, build->index->rows); row++) {
        struct span key;
        TRY(key_index_key(build->index, row, &key));
        build->hashes[row] = hash_key(build->index, key);
    }
    return 0;
}

/* Returns 1 if the bucket takes the row or has its key already, 0 if it is full, or a failure. */
static inline int offer(const struct build *build, uint64_t number, uint64_t row,
                        uint64_t *duplicates)
{
    uint64_t hash = build->hashes[row], *slots = build->blocks[number].words;
    size_t used = 0;
    bool has_tag = false;
#pragma GCC unroll 7
    for (size_t i = 0; i < SLOTS; i++) {
        used += slots[i] != 0;
        has_tag |= slot_has_tag(slots[i], hash);
    }
    for (size_t i = 0; has_tag && i < used; i++) {
        struct span key;
        TRY(key_index_key(build->index, row, &key));
        int held =
            slot_has_tag(slots[i], hash) ? key_index_slot_holds(build->index, slots[i], key) : 0;
        if (held) {
            ++*duplicates;
            return held;
        }
    }
    if (used < SLOTS)
        slots[used] = hash << ROW_BITS | (row + 1);
    return used < SLOTS;
}

static int fill_share(void *context, size_t number)
{
    const struct build *build = context;
    const struct key_index *index = build->index;
    struct share *share = &build->shares[number];
    uint64_t first = 1 + index->buckets * number / build->share_count;
    uint64_t owned = 1 + index->buckets * (number + 1) / build->share_count - first;
    memset(build->blocks + first, 0, owned * sizeof *build->blocks);
    for (uint64_t row = 0; row < index->rows;) {
        uint64_t picked[PICKED];
        size_t count = 0;
        for (; row < index->rows && count < PICKED; row++) {
            picked[count] = row;
            count += home_block(index, build->hashes[row]) - first < owned;
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&build->blocks[home_block(index, build->hashes[picked[i]])], 1);
        for (size_t i = 0; i < count; i++) {
            uint64_t home = home_block(index, build->hashes[picked[i]]);
            int is_placed = offer(build, home, picked[i], &share->duplicates);
            TRY(is_placed);
            if (!is_placed)
                buffer_append(&share->crowded_out, &picked[i], sizeof picked[i]);
        }
        TRY(work_check());
    }
    return buffer_status(&share->crowded_out);
}

static int move_on(const struct build *build, uint64_t row)
{
    struct key_index *index = build->index;
    uint64_t number = home_block(index, build->hashes[row]);
    for (int probes = 1; probes < MOST_PROBES; probes++) {
        number = next_block(index, number);
        int is_placed = offer(build, number, row, &index->parts.duplicates);
        if (is_placed)
            return MIN(is_placed, 0);
    }
    return fail(EINVAL, "over %d keys were made to have the same hash", MOST_PROBES * SLOTS);
}

static int compare_rows(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static int place_the_rest(const struct build *build)
{
    struct buffer *all = &build->shares[0].crowded_out;
    for (size_t i = 0; i < build->share_count; i++) {
        const struct share *share = &build->shares[i];
        build->index->parts.duplicates += share->duplicates;
        if (i > 0)
            buffer_append(all, share->crowded_out.data, share->crowded_out.size);
    }
    TRY(buffer_status(all));
    size_t count = all->size / sizeof(uint64_t);
    if (count)
        qsort(all->data, count, sizeof(uint64_t), compare_rows);
    for (size_t i = 0; i < count; i++)
        TRY(move_on(build, ((const uint64_t *)all->data)[i]));
    return 0;
}

static int seal_blocks(void *context, size_t step)
{
    const struct build *build = context;
    for (uint64_t i = step * STEP; i < MIN((step + 1) * STEP, build->index->buckets + 1); i++)
        build->blocks[i].checksum = block_checksum(&build->blocks[i], i);
    return 0;
}

static int fill_blocks(struct build *build)
{
    const struct key_index *index = build->index;
    TRY(threads_for(divide_up(index->rows, STEP), hash_keys, build));
    TRY(threads_for(build->share_count, fill_share, build));
    TRY(place_the_rest(build));
    build->blocks[0] = (struct block){.words = {[HEADER_SEED] = index->seed,
                                                [HEADER_ROWS] = index->rows,
                                                [HEADER_BUCKETS] = index->buckets,
                                                [HEADER_DUPLICATES] = index->parts.duplicates,
                                                [HEADER_KEY_BYTES] = index->parts.bytes.size}};
    return threads_for(divide_up(index->buckets + 1, STEP), seal_blocks, build);
}

int key_index_build(struct key_parts parts, void *memory, struct key_index *out)
{
    uint64_t rows = parts.offsets.size / sizeof(uint64_t) - 1;
    *out = (struct key_index){
        .parts = {parts.bytes, parts.offsets, {memory, key_index_size(rows)}, 0},
        .rows = rows,
        /* Nobody can choose keys to collide under a seed that depends on them all, and yet the
         * same keys always give the same index. */
        .seed = XXH3_64bits_withSeed(parts.bytes.data, parts.bytes.size,
                                     XXH3_64bits(parts.offsets.data, parts.offsets.size)),
        .buckets = key_index_size(rows) / KEY_INDEX_BLOCK - 1};
    struct build build = {out, memory, .share_count = MIN(threads_count(), rows / STEP + 1)};
    build.hashes = allocate_uninitialised(rows + 1, sizeof *build.hashes);
    build.shares = allocate(build.share_count, sizeof *build.shares);
    int status = build.hashes && build.shares ? fill_blocks(&build) : -ENOMEM;
    for (size_t i = 0; build.shares && i < build.share_count; i++)
        buffer_free(&build.shares[i].crowded_out);
    free(build.shares);
    free(build.hashes);
    return status;
}
