/* roster.c: a group's links, in order and by name, and descriptions of them fetched in batches. */
#include "hdf5/roster.h"

#include "array/cache.h"
#include "base/map.h"
#include "base/threads.h"
#include "hdf5/call.h"
#include "hdf5/objects.h"

#define PAGE_BYTES (16 * KIB)
#define FIRST_PAGE_INDEX (UINT64_C(3) << 62)

enum {
    PAGE_MEMBERS = 128,
    PAGES_AHEAD = 8,
    /* A page that the cache keeps losing costs more than it saves. */
    MOST_PAGE_LOADS = 4
};

struct page {
    struct object *group;
    const struct roster *roster;
    size_t number;
};

static uint32_t *find_slot(const struct roster *roster, struct span name)
{
    for (uint64_t hash = map_hash(name.data, name.size, 0);; hash++) {
        uint32_t *slot = &roster->slots[hash & roster->slot_mask];
        if (*slot == 0 || span_equal(roster->entries[*slot - 1].name, name))
            return slot;
    }
}

const struct roster_entry *roster_find(const struct roster *roster, struct span name)
{
    uint32_t slot = *find_slot(roster, name);
    return slot ? &roster->entries[slot - 1] : nullptr;
}

static void take_entries(struct roster *roster, size_t count, struct wire *in)
{
    for (size_t i = 0; i < count && !in->failed; i++) {
        struct roster_entry entry = {.name = span_of(wire_take_text(in))};
        entry.kind = wire_take_at_most(in, LINK_USER_DEFINED);
        entry.address = wire_take(in);
        uint32_t *slot = find_slot(roster, entry.name);
        if (*slot != 0) /* only damage repeats a name */
            continue;
        roster->entries[roster->count++] = entry;
        *slot = (uint32_t)roster->count;
    }
}

int roster_take(struct wire *listing, struct roster **out)
{
    size_t count = wire_take_count(listing);
    struct span encoded = wire_take_rest(listing);
    TRY(wire_status(listing));
    size_t slot_count = 2;
    while (slot_count < 2 * count)
        slot_count *= 2;
    size_t page_count = divide_up(count, PAGE_MEMBERS);
    struct roster *roster =
        allocate(1, sizeof *roster + count * sizeof *roster->entries +
                        slot_count * sizeof *roster->slots + page_count + encoded.size);
    if (!roster)
        return -ENOMEM;
    roster->entries = (struct roster_entry *)(roster + 1);
    roster->slots = (uint32_t *)(roster->entries + count);
    roster->slot_mask = slot_count - 1;
    roster->page_loads = (atomic_uchar *)(roster->slots + slot_count);
    encoded.data = memcpy((char *)(roster->page_loads + page_count), encoded.data, encoded.size);
    struct wire in = wire_of(encoded);
    take_entries(roster, count, &in);
    if (in.failed) {
        free(roster);
        return wire_malformed();
    }
    *out = roster;
    return 0;
}

struct roster *roster_ref(struct roster *roster)
{
    refs_take(&roster->refs);
    return roster;
}

void roster_unref(struct roster *roster)
{
    if (roster && refs_drop(&roster->refs))
        free(roster);
}

static size_t members_of_page(const struct page *page)
{
    return MIN(PAGE_MEMBERS, page->roster->count - page->number * PAGE_MEMBERS);
}

static size_t size_of_page(const struct page *page)
{
    return MIN(PAGE_BYTES, members_of_page(page) * KIB / 2);
}

/* If the batch fails, every description is left empty, and so each member is asked for alone. */
static int fill_page(void *context, void *data)
{
    const struct page *page = context;
    const struct roster_entry *entries = page->roster->entries + page->number * PAGE_MEMBERS;
    size_t size = size_of_page(page);
    struct call call = call_begin(page->group->file, REQUEST_BATCH, page->group->address);
    wire_put(&call.arguments, attributes_are_in_demand(call.file));
    wire_put(&call.arguments, size);
    wire_put(&call.arguments, members_of_page(page));
    for (size_t i = 0; i < members_of_page(page); i++)
        wire_put(&call.arguments, entries[i].address);
    int status = call_run(&call);
    memset(data, 0, size);
    if (status == 0) {
        const char *descriptions = call.reply.at;
        for (size_t i = 0; i < members_of_page(page); i++)
            wire_take_span(&call.reply);
        size_t taken = (size_t)(call.reply.at - descriptions);
        memcpy(data, descriptions, taken <= size ? taken : 0);
        status = attributes_keep(call.file, &call.reply);
    }
    return call_end(&call, error_is_transient(status) ? status : 0);
}

static struct cache_key key_of_page(const struct page *page)
{
    return (struct cache_key){page->group->file->serial, page->group->address,
                              FIRST_PAGE_INDEX + page->number};
}

static void load_ahead(void *context)
{
    struct page *page = context;
    struct cache_entry *entry;
    if (cache_get(key_of_page(page), size_of_page(page), fill_page, page, &entry) == 0)
        cache_release(entry);
    object_unref(page->group);
    free(page);
}

/* Only for a reader who came from the page before. */
static void start_loading_ahead(struct page page)
{
    atomic_uchar *loads = page.roster->page_loads;
    if (page.number == 0 || atomic_load(&loads[page.number - 1]) == 0)
        return;
    size_t end = MIN(page.number + 1 + PAGES_AHEAD, divide_up(page.roster->count, PAGE_MEMBERS));
    while (++page.number < end) {
        unsigned char never = 0;
        if (atomic_load(&loads[page.number]) ||
            !atomic_compare_exchange_strong(&loads[page.number], &never, 1))
            continue;
        struct page *job = allocate(1, sizeof *job);
        if (!job)
            return;
        *job = page;
        object_ref(page.group);
        if (!threads_submit(load_ahead, job)) {
            object_unref(page.group);
            free(job);
        }
    }
}

/* `*out` is nullptr if the page is not worth loading again. */
static int hold_page(struct page *page, struct cache_entry **out)
{
    start_loading_ahead(*page);
    *out = cache_find(key_of_page(page));
    atomic_uchar *loads = &page->roster->page_loads[page->number];
    if (*out || atomic_load(loads) >= MOST_PAGE_LOADS)
        return 0;
    atomic_fetch_add(loads, 1);
    return cache_get(key_of_page(page), size_of_page(page), fill_page, page, out);
}

int roster_prepare_walk(struct object *group, const struct roster *roster)
{
    struct cache_entry *held = nullptr;
    int status = roster->count ? hold_page(&(struct page){group, roster, 0}, &held) : 0;
    cache_release(held);
    return status;
}

int roster_open_walking(struct object *group, const struct roster *roster,
                        const struct roster_entry *entry, struct object **out)
{
    size_t index = (size_t)(entry - roster->entries);
    struct page page = {group, roster, index / PAGE_MEMBERS};
    struct cache_entry *held;
    TRY(hold_page(&page, &held));
    if (!held)
        return objects_open_address(group->file, entry->address, out);
    struct wire descriptions = wire_of((struct span){held->data, held->size});
    for (size_t i = 0; i < index % PAGE_MEMBERS; i++)
        wire_take_span(&descriptions);
    struct wire description = wire_of(wire_take_span(&descriptions));
    int status = wire_left(&description) > 0
                     ? objects_take(group->file, &description, out)
                     : objects_open_address(group->file, entry->address, out);
    cache_release(held);
    return status;
}
