/* name_index.c: a sorted list of names' hashes. */
#include "tree/name_index.h"

#include "tree/name.h"

struct entry {
    uint64_t hash;
    struct span whole; /* no data unless it may be cut */
};

struct name_index {
    struct buffer entries;
    struct arena names;
};

static int compare_entries(const void *a, const void *b)
{
    uint64_t left = ((const struct entry *)a)->hash;
    uint64_t right = ((const struct entry *)b)->hash;
    return (left > right) - (left < right);
}

static size_t entry_count(const struct name_index *index)
{
    return index->entries.size / sizeof(struct entry);
}

static int fill(struct name_index *index, const struct listing *listing, bool punctuated)
{
    for (size_t i = 0; i < listing_count(listing); i++) {
        struct span name = listing_at(listing, i)->name;
        struct entry entry = {};
        if (name_may_be_cut(name)) {
            entry.whole = name;
            TRY(arena_keep(&index->names, &entry.whole));
        } else if (!punctuated || !name_has_punctuation(name)) {
            continue;
        }
        entry.hash = name_hash(name);
        buffer_append(&index->entries, &entry, sizeof entry);
    }
    if (entry_count(index))
        qsort(index->entries.data, entry_count(index), sizeof(struct entry), compare_entries);
    return buffer_status(&index->entries);
}

int name_index_new(const struct listing *listing, bool punctuated, struct name_index **out)
{
    struct name_index *index = allocate(1, sizeof *index);
    if (!index)
        return -ENOMEM;
    int status = fill(index, listing, punctuated);
    if (status < 0)
        name_index_free(index);
    else
        *out = index;
    return status;
}

void name_index_free(struct name_index *index)
{
    if (!index)
        return;
    buffer_free(&index->entries);
    arena_free(&index->names);
    free(index);
}

static const struct entry *find(const struct name_index *index, uint64_t hash)
{
    struct entry wanted = {.hash = hash};
    if (entry_count(index) == 0)
        return nullptr;
    return bsearch(&wanted, index->entries.data, entry_count(index), sizeof wanted,
                   compare_entries);
}

bool name_index_has(const struct name_index *index, uint64_t hash)
{
    return find(index, hash) != nullptr;
}

bool name_index_uncut(const struct name_index *index, uint64_t hash, struct span *out)
{
    const struct entry *entry = find(index, hash);
    if (!entry || !entry->whole.data)
        return false;
    *out = entry->whole;
    return true;
}
