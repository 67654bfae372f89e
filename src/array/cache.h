/* cache.h: the process's one bounded store of decoded data, and its large temporary blocks. */
#pragma once

#include "base/memory.h"

struct cache_key {
    uint64_t owner; /* from cache_new_owner; a file version's serial is one */
    uint64_t object;
    uint64_t index;
};

/* Held entries are never evicted. */
struct cache_entry {
    void *data;
    size_t size;
};

void cache_configure(size_t limit);
size_t cache_limit(void);
/* For a command that reads its data once: then only what is in use is worth its memory. */
void cache_expect_no_reuse(void);
/* False for such a command, and for work that is one pass. */
bool cache_expects_reuse(void);
/* Data up to this size is worth keeping even when it is read from end to end. */
size_t cache_small_size(void);
uint64_t cache_new_owner(void);

/* Holds the entry for `key`, calling `fill` for its `size` bytes if it is absent. Of several
 * callers one fills and the others wait. A failure is not kept. */
int cache_get(struct cache_key key, size_t size, int (*fill)(void *context, void *data),
              void *context, struct cache_entry **out);

/* Keeps a copy of `size` bytes under `key`, unless it has an entry already. */
int cache_put(struct cache_key key, const void *data, size_t size);

/* Holds the entry if it is ready, else returns nullptr. */
struct cache_entry *cache_find(struct cache_key key);

enum cache_claim {
    CACHE_HIT,     /* held and ready */
    CACHE_CLAIMED, /* held; the caller fills it and calls cache_settle, without waiting between */
    CACHE_BUSY     /* not held; another thread is filling it */
};

/* cache_get in steps, for filling several entries at once. Returns a cache_claim or -ENOMEM. */
int cache_claim(struct cache_key key, size_t size, struct cache_entry **out);
void cache_settle(struct cache_entry *claimed, bool filled);

/* Claims an absent entry that a reader will want soon; it is the last to be evicted until then.
 * nullptr if it is there already, or if half of the cache is waiting for its readers. */
struct cache_entry *cache_claim_ahead(struct cache_key key, size_t size);

void cache_release(struct cache_entry *held); /* accepts nullptr */

/* Drops an entry that will not be wanted again, so that its memory is reused while still warm. */
void cache_forget(struct cache_key key);

/* Uninitialised temporary memory, or nullptr with the cause recorded. It counts against the limit
 * and is recycled, which spares page faults. */
void *cache_borrow(size_t size);
void cache_return(void *block, size_t size); /* accepts nullptr */

/* Frees everything that is not held. */
void cache_clear(void);
