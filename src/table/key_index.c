/* key_index.c: finds keys in the hash index, which may be damaged. */
#include "table/key_index.h"

#include "table/key_index_layout.h"

enum {
    BATCH = 32 /* keys whose memory is fetched together */
};

static int fail_damaged(void)
{
    return fail(EIO, "the index of the keys is damaged");
}

static uint64_t word_at(const char *words, uint64_t position)
{
    uint64_t word;
    memcpy(&word, words + position * sizeof word, sizeof word);
    return word;
}

static const char *block_at(const struct key_index *index, uint64_t number)
{
    return index->parts.slots.data + number * KEY_INDEX_BLOCK;
}

static bool block_is_intact(const char *block, uint64_t number)
{
    return word_at(block, SLOTS) == block_checksum(block, number);
}

int key_index_need(const struct key_index *index, const char *data, size_t size)
{
    return index->loader.need && size ? index->loader.need(index->loader.context, data, size) : 0;
}

int key_index_key(const struct key_index *index, uint64_t row, struct span *key)
{
    TRY(key_index_need(index, index->parts.offsets.data + row * sizeof(uint64_t),
                       2 * sizeof(uint64_t)));
    uint64_t start = word_at(index->parts.offsets.data, row);
    uint64_t end = word_at(index->parts.offsets.data, row + 1);
    if (start > end || end > index->parts.bytes.size)
        return fail_damaged();
    *key = (struct span){end ? index->parts.bytes.data + start : "", end - start};
    return key_index_need(index, key->data, key->size);
}

int key_index_slot_holds(const struct key_index *index, uint64_t slot, struct span wanted)
{
    struct span key;
    if (slot_row(slot) >= index->rows)
        return fail_damaged();
    TRY(key_index_key(index, slot_row(slot), &key));
    if (span_equal(key, wanted))
        return 1;
    return slot_has_tag(slot, hash_key(index, key)) ? 0 : fail_damaged();
}

/* The bucket's first slot with the tag of `hash`, or 0. It has no branch to mispredict. */
static uint64_t likely_slot(const char *bucket, uint64_t hash)
{
    uint64_t found = 0;
#pragma GCC unroll 7
    for (int i = SLOTS - 1; i >= 0; i--) {
        uint64_t slot = word_at(bucket, i);
        found = slot_has_tag(slot, hash) ? slot : found;
    }
    return found;
}

/* The whole search, which believes no bucket without its checksum. */
static int probe(const struct key_index *index, struct span wanted, uint64_t hash, uint64_t *row)
{
    uint64_t number = home_block(index, hash);
    for (int probes = 0; probes < MOST_PROBES; probes++, number = next_block(index, number)) {
        const char *bucket = block_at(index, number);
        TRY(key_index_need(index, bucket, KEY_INDEX_BLOCK));
        if (!block_is_intact(bucket, number))
            break;
        for (int i = likely_slot(bucket, hash) ? 0 : SLOTS; i < SLOTS; i++) {
            uint64_t slot = word_at(bucket, i);
            int held =
                slot && slot_has_tag(slot, hash) ? key_index_slot_holds(index, slot, wanted) : 0;
            if (held) {
                *row = slot_row(slot);
                return MIN(held, 0);
            }
        }
        if (word_at(bucket, SLOTS - 1) == 0) {
            *row = KEY_UNKNOWN;
            return 0;
        }
    }
    return fail_damaged();
}

/* A lookup waits for a bucket, then an offset, then a key. Each step is started for the whole batch
 * before the next, so that the waits overlap. */
static int find_batch(const struct key_index *index, const struct span *wanted, size_t count,
                      uint64_t *rows)
{
    uint64_t hashes[BATCH];
    struct span keys[BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_key(index, wanted[i]);
        __builtin_prefetch(block_at(index, home_block(index, hashes[i])));
    }
    for (size_t i = 0; i < count; i++) {
        const char *bucket = block_at(index, home_block(index, hashes[i]));
        TRY(key_index_need(index, bucket, KEY_INDEX_BLOCK));
        rows[i] = slot_row(likely_slot(bucket, hashes[i]));
        if (rows[i] < index->rows)
            __builtin_prefetch(index->parts.offsets.data + rows[i] * sizeof(uint64_t));
    }
    for (size_t i = 0; i < count; i++) {
        keys[i] = (struct span){};
        if (rows[i] < index->rows)
            TRY(key_index_key(index, rows[i], &keys[i]));
        __builtin_prefetch(keys[i].data);
    }
    for (size_t i = 0; i < count; i++) {
        /* An equal key proves the row, unless an earlier row might have that key too. */
        if (!keys[i].data || index->parts.duplicates || !span_equal(keys[i], wanted[i]))
            TRY(probe(index, wanted[i], hashes[i], &rows[i]));
    }
    return 0;
}

int key_index_find(const struct key_index *index, const struct span *wanted, size_t count,
                   uint64_t *rows)
{
    for (size_t first = 0; first < count; first += BATCH)
        TRY(find_batch(index, wanted + first, MIN(BATCH, count - first), rows + first));
    return 0;
}

int key_index_open(struct key_parts parts, struct key_loader loader, struct key_index *out)
{
    struct block header;
    *out = (struct key_index){.parts = parts, .loader = loader};
    if (parts.offsets.size == 0 || parts.offsets.size % sizeof(uint64_t))
        return fail_damaged();
    out->rows = parts.offsets.size / sizeof(uint64_t) - 1;
    if (parts.slots.size < 2 * sizeof header || parts.slots.size % sizeof header)
        return fail_damaged();
    TRY(key_index_need(out, parts.slots.data, sizeof header));
    memcpy(&header, parts.slots.data, sizeof header);
    out->seed = header.words[HEADER_SEED];
    out->buckets = parts.slots.size / sizeof header - 1;
    out->parts.duplicates = header.words[HEADER_DUPLICATES];
    if (header.checksum != block_checksum(&header, 0) || header.words[HEADER_ROWS] != out->rows ||
        header.words[HEADER_BUCKETS] != out->buckets ||
        header.words[HEADER_KEY_BYTES] != parts.bytes.size)
        return fail_damaged();
    return 0;
}
