/* group.c: a group as an object. One that is used much is listed once and then needs no worker. */
#include "base/work.h"
#include "hdf5/ahead.h"
#include "hdf5/objects.h"
#include "hdf5/script.h"
#include "hdf5/siblings.h"

enum {
    /* A listing is tried at this many lookups, and again at each such multiple of them... */
    LISTING_STEP = 8,
    /* ...if it would cost about as much as they have. */
    MEMBERS_PER_LOOKUP = 256,
    /* From this many members opened, the group is taken to be walked. */
    WALKING_OPENS = 4,
    /* A script cannot hold a batch, so in a walk over many files there is more patience. */
    SCRIPTED_WALKING_OPENS = 33
};

struct group {
    struct object base;
    _Atomic(struct roster *) roster; /* set once */
    struct once listing;
    _Atomic uint64_t lookups, opens;
    pthread_mutex_t lock;
    struct object *latest; /* the dataset opened last, which each of its slices asks for again */
    struct sibling sibling;
    atomic_bool is_walked;
};

/* Of the objects that a description gives, only these have members. */
static struct group *as_group(struct object *object)
{
    return object->kind == OBJECT_GROUP ? (struct group *)object : nullptr;
}

static int adopt_listing(struct group *group, struct wire *listing)
{
    struct roster *roster;
    struct roster *none = nullptr;
    TRY(roster_take(listing, &roster));
    if (!atomic_compare_exchange_strong(&group->roster, &none, roster))
        roster_unref(roster);
    return 0;
}

static int fetch_listing(struct group *group, uint64_t most)
{
    struct call call = call_begin(group->base.file, REQUEST_LIST, group->base.address);
    wire_put(&call.arguments, most);
    int status = call_run(&call);
    if (status == 0 && wire_take(&call.reply))
        status = adopt_listing(group, &call.reply);
    else if (status == 0 && most == UNLIMITED)
        status = wire_malformed();
    return call_end(&call, status);
}

static int fetch_whole_listing(void *context)
{
    struct group *group = context;
    return atomic_load(&group->roster) ? 0 : fetch_listing(group, UNLIMITED);
}

static int list(struct object *object, struct listing *out)
{
    struct group *group = (struct group *)object;
    TRY(once_run(&group->listing, fetch_whole_listing, group));
    const struct roster *roster = atomic_load(&group->roster);
    for (size_t i = 0; i < roster->count; i++) {
        const struct roster_entry *entry = &roster->entries[i];
        bool is_link = entry->kind == LINK_SOFT || entry->kind == LINK_USER_DEFINED;
        TRY(listing_add(out, entry->name, is_link ? OBJECT_LINK : OBJECT_UNKNOWN));
    }
    return 0;
}

static struct object *find_latest(struct group *group, uint64_t address)
{
    pthread_mutex_lock(&group->lock);
    struct object *latest = group->latest;
    latest = latest && latest->address == address ? object_ref(latest) : nullptr;
    pthread_mutex_unlock(&group->lock);
    return latest;
}

static void keep_latest(struct group *group, struct object *dataset)
{
    pthread_mutex_lock(&group->lock);
    struct object *previous = group->latest;
    group->latest = object_ref(dataset);
    pthread_mutex_unlock(&group->lock);
    object_unref(previous);
}

/* Counts one more member opened. */
static bool is_walked(struct group *group)
{
    struct file *file = group->base.file;
    uint64_t opens = atomic_fetch_add(&group->opens, 1) + 1;
    bool is_many = opens >= SCRIPTED_WALKING_OPENS ||
                   (opens >= WALKING_OPENS && !script_is_recording(file) && !ahead_has(file));
    if (is_many && !atomic_exchange(&group->is_walked, true))
        siblings_note_walk(file, group->sibling);
    return is_many || siblings_expect(group->sibling);
}

int group_prepare_walk(struct object *object)
{
    struct group *group = as_group(object);
    if (group && !group->roster)
        TRY(fetch_listing(group, (uint64_t)LISTING_STEP * MEMBERS_PER_LOOKUP));
    return group && group->roster ? roster_prepare_walk(object, group->roster) : 0;
}

static int open_hard_link(struct group *group, struct roster *roster,
                          const struct roster_entry *entry, struct object **out)
{
    *out = find_latest(group, entry->address);
    if (*out)
        return 0;
    script_note_link(group->base.file, group->base.address, entry->name, entry->address);
    if (is_walked(group))
        TRY(roster_open_walking(&group->base, roster, entry, out));
    else
        TRY(objects_open_address(group->base.file, entry->address, out));
    struct group *child = as_group(*out);
    if (child)
        child->sibling = (struct sibling){roster_ref(roster), (size_t)(entry - roster->entries)};
    if ((*out)->kind == OBJECT_DATASET && !(*out)->error)
        keep_latest(group, *out);
    return 0;
}

static int open_by_name(struct group *group, struct span name, unsigned *hops, struct object **out)
{
    struct call call = call_begin(group->base.file, REQUEST_LINK, group->base.address);
    wire_put(&call.arguments, name.size + 1);
    buffer_append(&call.arguments, name.data, name.size);
    buffer_append_byte(&call.arguments, '\0');
    int status = call_run(&call);
    if (status == 0)
        status = link_take(&group->base, &call.reply, hops, out);
    else if (status != -ENOENT)
        status = objects_settle(group->base.file, status, out);
    if (status == 0 && (*out)->file == group->base.file)
        script_note_link((*out)->file, group->base.address, name, (*out)->address);
    return call_end(&call, status);
}

/* libhdf5 would take such a name for a path. */
static bool is_path(struct span name)
{
    return name.size == 0 || span_is(name, ".") || memchr(name.data, '/', name.size);
}

static int list_if_worthwhile(struct group *group)
{
    uint64_t lookups = atomic_fetch_add(&group->lookups, 1) + 1;
    uint64_t threshold = LISTING_STEP;
    while (threshold < lookups)
        threshold *= LISTING_STEP;
    bool is_due = lookups == threshold || (lookups == 1 && siblings_expect(group->sibling));
    int status = is_due ? fetch_listing(group, threshold * MEMBERS_PER_LOOKUP) : 0;
    return error_is_transient(status) ? status : 0;
}

int group_open_member(struct object *object, struct span name, unsigned *hops, struct object **out)
{
    struct group *group = (struct group *)object;
    if (is_path(name))
        TRY(once_run(&group->listing, fetch_whole_listing, group));
    else if (!atomic_load(&group->roster))
        TRY(list_if_worthwhile(group));
    struct roster *roster = atomic_load(&group->roster);
    const struct roster_entry *entry = roster ? roster_find(roster, name) : nullptr;
    if (entry && entry->kind == LINK_HARD)
        return open_hard_link(group, roster, entry, out);
    if ((roster && !entry) || memchr(name.data, '\0', name.size))
        return fail(ENOENT, "there is no member named \"%.*s\"", SPAN_ARGS(name));
    if (is_path(name))
        return objects_settle(object->file, fail(EIO, "libhdf5 cannot read a link of this name"),
                              out);
    return open_by_name(group, name, hops, out);
}

static int open_member(struct object *group, struct span name, struct object **out)
{
    unsigned hops = MAX_LINK_HOPS;
    return group_open_member(group, name, &hops, out);
}

static void destroy(struct object *object)
{
    struct group *group = (struct group *)object;
    roster_unref(atomic_load(&group->roster));
    roster_unref(group->sibling.roster);
    object_unref(group->latest);
    pthread_mutex_destroy(&group->lock);
}

int group_new(const struct identity *identity, struct wire *listing, struct object **out)
{
    static const struct object_ops ops = {.list = list,
                                          .open_member = open_member,
                                          .attributes = attributes_read,
                                          .destroy = destroy};
    struct object *object;
    TRY(objects_new(sizeof(struct group), &ops, OBJECT_GROUP, identity, &object));
    struct group *group = (struct group *)object;
    pthread_mutex_init(&group->lock, nullptr);
    int status = listing ? adopt_listing(group, listing) : 0;
    if (status < 0)
        object_unref(object);
    else
        *out = object;
    return status;
}
