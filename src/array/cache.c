#include "array/cache.h"

#include <malloc.h>
#include <string.h>
#include <sys/queue.h>

#include "array/blocks.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/stats.h"
#include "base/tally.h"
#include "base/threads.h"
#include "base/work.h"

/* A reader that has not come for its entry by then has gone. */
#define AHEAD_PATIENCE (2 * SECOND)

struct entry {
    struct cache_entry public;
    struct map_link link;
    TAILQ_ENTRY(entry) in_queue; /* while nobody holds it */
    struct cache_key key;
    struct tally *tally;
    size_t cost;
    int64_t ahead_since; /* 0 once a reader has had it */
    unsigned holders;
    bool is_ready, is_listed;
};

TAILQ_HEAD(queue, entry);

static struct {
    pthread_mutex_t lock;
    pthread_cond_t settled;
    struct map entries;
    struct queue used, ahead, oversize; /* oldest first */
    size_t limit;
    bool is_for_one_pass;
    size_t bytes, ahead_bytes, oversize_bytes, peak_bytes;
    size_t borrowed;
    size_t freed_to_heap; /* since the heap was last trimmed */
    atomic_uint_fast64_t owners;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .settled = PTHREAD_COND_INITIALIZER,
           .used = TAILQ_HEAD_INITIALIZER(cache.used),
           .ahead = TAILQ_HEAD_INITIALIZER(cache.ahead),
           .oversize = TAILQ_HEAD_INITIALIZER(cache.oversize),
           .limit = 256 * MIB};

void cache_configure(size_t limit)
{
    cache.limit = limit;
    stats_set(COUNT_CACHE_LIMIT, (int64_t)limit);
}

size_t cache_limit(void)
{
    return cache.limit;
}

void cache_expect_no_reuse(void)
{
    cache.is_for_one_pass = true;
}

bool cache_expects_reuse(void)
{
    return !cache.is_for_one_pass && !(work_current() && work_current()->is_one_pass);
}

size_t cache_small_size(void)
{
    return cache.limit / 16;
}

uint64_t cache_new_owner(void)
{
    return ++cache.owners;
}

static struct queue *queue_of(const struct entry *entry)
{
    if (entry->cost > cache.limit)
        return &cache.oversize;
    return entry->ahead_since ? &cache.ahead : &cache.used;
}

static struct entry *find(struct cache_key key)
{
    uint64_t hash = map_hash(&key, sizeof key, 0);
    for (struct map_link *link = map_first(&cache.entries, hash); link; link = map_next(link))
        if (memcmp(&CONTAINER_OF(link, struct entry, link)->key, &key, sizeof key) == 0)
            return CONTAINER_OF(link, struct entry, link);
    return nullptr;
}

static void account(struct entry *entry, int sign)
{
    size_t change = (size_t)sign * entry->cost;
    cache.bytes += change;
    cache.oversize_bytes += entry->cost > cache.limit ? change : 0;
    cache.ahead_bytes += entry->ahead_since ? change : 0;
    cache.peak_bytes = MAX(cache.peak_bytes, cache.bytes);
    tally_add_memory(entry->tally, (int64_t)change);
    stats_set(COUNT_CACHE_BYTES, (int64_t)cache.bytes);
    stats_set(COUNT_CACHE_PEAK_BYTES, (int64_t)cache.peak_bytes);
}

static void unlist(struct entry *entry)
{
    if (entry->is_listed)
        map_remove(&cache.entries, &entry->link);
    entry->is_listed = false;
}

/* Moves an entry that is in no queue to `doomed`, which unlock() frees outside the lock. */
static void doom(struct entry *entry, struct queue *doomed)
{
    unlist(entry);
    account(entry, -1);
    cache.freed_to_heap += entry->cost < LARGE_BLOCK ? entry->cost : 0;
    TAILQ_INSERT_TAIL(doomed, entry, in_queue);
}

static void evict(struct entry *entry, struct queue *doomed)
{
    TAILQ_REMOVE(queue_of(entry), entry, in_queue);
    doom(entry, doomed);
}

static size_t room(void)
{
    return cache.limit - MIN(cache.limit, cache.bytes - cache.oversize_bytes + cache.borrowed);
}

/* Beyond the limit, a little stays for each thread's next temporary block. */
static size_t spare_allowance(void)
{
    return room() + MIN(4 * MIB * threads_count(), 32 * MIB);
}

static void make_room(size_t size, struct queue *doomed)
{
    while (size > cache.limit && !TAILQ_EMPTY(&cache.oversize))
        evict(TAILQ_FIRST(&cache.oversize), doomed);
    while (size <= cache.limit && room() < size) {
        struct entry *oldest = TAILQ_FIRST(TAILQ_EMPTY(&cache.used) ? &cache.ahead : &cache.used);
        if (!oldest)
            break;
        evict(oldest, doomed);
    }
}

/* Frees the doomed, and then takes a block of `wanted` bytes unless that is 0. */
static void *unlock(struct queue *doomed, size_t wanted)
{
    size_t spare = spare_allowance();
    /* Small entries live on the heap, which would keep their pages when large ones take over. */
    bool trim_heap = wanted >= LARGE_BLOCK && cache.freed_to_heap > 32 * MIB;
    if (trim_heap)
        cache.freed_to_heap = 0;
    pthread_mutex_unlock(&cache.lock);

    bool has_freed = !TAILQ_EMPTY(doomed);
    for (struct entry *entry = TAILQ_FIRST(doomed), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, in_queue);
        if (entry->public.data)
            blocks_give(entry->public.data, entry->public.size);
        tally_unref(entry->tally);
        free(entry);
    }
    if (trim_heap)
        malloc_trim(0);
    void *block = wanted ? blocks_take(wanted) : nullptr;
    if (has_freed || wanted)
        blocks_trim(spare);
    return block;
}

/* Called with the lock held, which it drops. */
static struct cache_entry *create(struct cache_key key, size_t size, int64_t ahead_since,
                                  struct queue *doomed)
{
    struct entry *entry = allocate(1, sizeof *entry);
    if (!entry) {
        unlock(doomed, 0);
        return nullptr;
    }
    *entry =
        (struct entry){.public.size = size,
                       .key = key,
                       .tally = work_current() ? tally_ref(work_current()->tally) : nullptr,
                       .cost = blocks_footprint(size) + (size < LARGE_BLOCK ? sizeof *entry : 0),
                       .ahead_since = ahead_since,
                       .holders = 1,
                       .is_listed = true};
    make_room(entry->cost, doomed);
    account(entry, +1);
    map_insert(&cache.entries, &entry->link, map_hash(&key, sizeof key, 0));
    stats_add(COUNT_CACHE_MISSES, 1);
    entry->public.data = unlock(doomed, MAX(size, 1));
    if (entry->public.data)
        return &entry->public;
    cache_settle(&entry->public, false);
    cache_release(&entry->public);
    return nullptr;
}

static struct cache_entry *hold(struct entry *entry)
{
    if (entry->holders++ == 0)
        TAILQ_REMOVE(queue_of(entry), entry, in_queue);
    cache.ahead_bytes -= entry->ahead_since ? entry->cost : 0;
    entry->ahead_since = 0;
    stats_add(COUNT_CACHE_HITS, 1);
    return &entry->public;
}

static int claim(struct cache_key key, size_t size, bool wait, struct cache_entry **out)
{
    struct queue doomed = TAILQ_HEAD_INITIALIZER(doomed);
    int status = 0;
    pthread_mutex_lock(&cache.lock);
    struct entry *entry;
    while ((entry = find(key)) && !entry->is_ready && wait && status == 0)
        status = work_wait(&cache.settled, &cache.lock);
    if (!entry && status == 0)
        return (*out = create(key, size, 0, &doomed)) ? CACHE_CLAIMED : -ENOMEM;
    *out = status == 0 && entry->is_ready ? hold(entry) : nullptr;
    pthread_mutex_unlock(&cache.lock);
    TRY(status);
    return *out ? CACHE_HIT : CACHE_BUSY;
}

int cache_claim(struct cache_key key, size_t size, struct cache_entry **out)
{
    return claim(key, size, false, out);
}

struct cache_entry *cache_claim_ahead(struct cache_key key, size_t size)
{
    struct queue doomed = TAILQ_HEAD_INITIALIZER(doomed);
    int64_t now = clock_now();
    pthread_mutex_lock(&cache.lock);
    struct entry *oldest;
    while (cache.ahead_bytes + size > cache.limit / 2 && (oldest = TAILQ_FIRST(&cache.ahead)) &&
           now - oldest->ahead_since > AHEAD_PATIENCE)
        evict(oldest, &doomed);
    if (!find(key) && cache.ahead_bytes + size <= cache.limit / 2)
        return create(key, size, now, &doomed);
    return unlock(&doomed, 0);
}

void cache_settle(struct cache_entry *claimed, bool filled)
{
    struct entry *entry = (struct entry *)claimed;
    pthread_mutex_lock(&cache.lock);
    entry->is_ready = filled;
    if (!filled)
        unlist(entry);
    pthread_mutex_unlock(&cache.lock);
    pthread_cond_broadcast(&cache.settled);
}

int cache_get(struct cache_key key, size_t size, int (*fill)(void *context, void *data),
              void *context, struct cache_entry **out)
{
    int status = claim(key, size, true, out);
    if (status != CACHE_CLAIMED)
        return MIN(status, 0);
    status = fill(context, (*out)->data);
    cache_settle(*out, status >= 0);
    if (status < 0) {
        cache_release(*out);
        *out = nullptr;
    }
    return MIN(status, 0);
}

int cache_put(struct cache_key key, const void *data, size_t size)
{
    struct cache_entry *entry;
    int status = cache_claim(key, size, &entry);
    TRY(status);
    if (status == CACHE_CLAIMED) {
        memcpy(entry->data, data, size);
        cache_settle(entry, true);
    }
    cache_release(entry);
    return 0;
}

struct cache_entry *cache_find(struct cache_key key)
{
    pthread_mutex_lock(&cache.lock);
    struct entry *entry = find(key);
    struct cache_entry *held = entry && entry->is_ready ? hold(entry) : nullptr;
    pthread_mutex_unlock(&cache.lock);
    return held;
}

void cache_release(struct cache_entry *held)
{
    struct entry *entry = (struct entry *)held;
    if (!entry)
        return;
    struct queue doomed = TAILQ_HEAD_INITIALIZER(doomed);
    pthread_mutex_lock(&cache.lock);
    if (--entry->holders == 0) {
        if (entry->cost > cache.limit)
            make_room(entry->cost, &doomed);
        if (entry->is_listed)
            TAILQ_INSERT_TAIL(queue_of(entry), entry, in_queue);
        else
            doom(entry, &doomed);
    }
    unlock(&doomed, 0);
}

void cache_forget(struct cache_key key)
{
    struct queue doomed = TAILQ_HEAD_INITIALIZER(doomed);
    pthread_mutex_lock(&cache.lock);
    struct entry *entry = find(key);
    if (entry && entry->holders == 0)
        evict(entry, &doomed);
    unlock(&doomed, 0);
}

void *cache_borrow(size_t size)
{
    if (size < LARGE_BLOCK)
        return allocate_uninitialised(size, 1);
    struct queue doomed = TAILQ_HEAD_INITIALIZER(doomed);
    pthread_mutex_lock(&cache.lock);
    make_room(MIN(size, cache.limit), &doomed);
    cache.borrowed += size;
    void *block = unlock(&doomed, size);
    if (!block) {
        pthread_mutex_lock(&cache.lock);
        cache.borrowed -= size;
        pthread_mutex_unlock(&cache.lock);
    }
    return block;
}

void cache_return(void *block, size_t size)
{
    if (!block)
        return;
    blocks_give(block, size);
    if (size < LARGE_BLOCK)
        return;
    pthread_mutex_lock(&cache.lock);
    cache.borrowed -= size;
    size_t spare = spare_allowance();
    pthread_mutex_unlock(&cache.lock);
    blocks_trim(spare);
}

void cache_clear(void)
{
    struct queue doomed = TAILQ_HEAD_INITIALIZER(doomed);
    struct queue *queues[] = {&cache.used, &cache.ahead, &cache.oversize};
    pthread_mutex_lock(&cache.lock);
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        while (!TAILQ_EMPTY(queues[i]))
            evict(TAILQ_FIRST(queues[i]), &doomed);
    unlock(&doomed, 0);
    blocks_free_all();
}
