/* members.c: the latest answers about a group's members, in front of its source. */
#include "tree/members.h"

#include "convention/convention.h"
#include "tree/name.h"
#include "tree/name_index.h"
#include "tree/node.h"
#include "tree/slice.h"

enum {
    RECENT_SLOTS = 16,
    /* Every new slice is a new miss. After this many, one listing settles all that follow. */
    MISSES_BEFORE_LISTING = 32
};

/* What an object was asked for by: a member's name, or the name and fields of a group's dataset. */
struct question {
    struct span text;
    bool is_dataset;
};

struct slot {
    struct buffer text;
    bool is_dataset;
    struct object *object; /* nullptr for a miss */
    uint64_t last_used;    /* 0 while empty */
};

struct members {
    struct refs refs;
    struct object *group;
    struct members *table; /* of a keyed group: the directory that holds by-key */

    pthread_mutex_t lock; /* for the slots and the clock */
    struct slot *slots;   /* allocated on first use */
    uint64_t clock;

    atomic_uint misses;
    _Atomic(struct name_index *) names;
    _Atomic(struct name_index *) keys; /* of a table */
};

int members_new(struct object *group, struct members *parent, struct members **out)
{
    struct members *members = allocate(1, sizeof *members);
    if (!members)
        return -ENOMEM;
    members->group = object_ref(group);
    if (group->naming != NAMING_PLAIN && parent)
        members->table = parent->table ? parent->table : parent;
    pthread_mutex_init(&members->lock, nullptr);
    *out = members;
    return 0;
}

struct members *members_ref(struct members *members)
{
    refs_take(&members->refs);
    return members;
}

void members_unref(struct members *members)
{
    if (!members || !refs_drop(&members->refs))
        return;
    for (size_t i = 0; members->slots && i < RECENT_SLOTS; i++) {
        buffer_free(&members->slots[i].text);
        object_unref(members->slots[i].object);
    }
    free(members->slots);
    name_index_free(members->names);
    name_index_free(members->keys);
    pthread_mutex_destroy(&members->lock);
    object_unref(members->group);
    free(members);
}

/* A mirrored directory's entries change on their own, and a table finds keys faster than this. */
static bool remembers(const struct members *members)
{
    return members->group->naming == NAMING_PLAIN && !is_mirrored(members->group);
}

static struct slot *find_slot(struct members *members, struct question question)
{
    for (size_t i = 0; members->slots && i < RECENT_SLOTS; i++) {
        struct slot *slot = &members->slots[i];
        if (slot->last_used && slot->is_dataset == question.is_dataset &&
            span_equal(buffer_span(&slot->text), question.text))
            return slot;
    }
    return nullptr;
}

/* True if the answer is known: a new reference, or nullptr for a miss. */
static bool recall(struct members *members, struct question question, struct object **out)
{
    pthread_mutex_lock(&members->lock);
    struct slot *slot = find_slot(members, question);
    struct object *object = slot ? object_ref(slot->object) : nullptr;
    if (slot)
        slot->last_used = ++members->clock;
    pthread_mutex_unlock(&members->lock);
    if (object && object->file != members->group->file && !file_is_current(object->file)) {
        object_unref(object);
        return false;
    }
    *out = object;
    return slot != nullptr;
}

static struct slot *oldest_slot(struct members *members)
{
    if (!members->slots)
        members->slots = allocate(RECENT_SLOTS, sizeof *members->slots);
    struct slot *oldest = members->slots;
    for (size_t i = 1; oldest && i < RECENT_SLOTS; i++)
        if (members->slots[i].last_used < oldest->last_used)
            oldest = &members->slots[i];
    return oldest;
}

/* Without memory, the answer is just not kept. */
static void remember(struct members *members, struct question question, struct object *object)
{
    if (!remembers(members))
        return;
    struct object *evicted = nullptr;
    pthread_mutex_lock(&members->lock);
    struct slot *slot = find_slot(members, question);
    if (!slot)
        slot = oldest_slot(members);
    if (slot) {
        evicted = slot->object;
        slot->object = object_ref(object);
        slot->is_dataset = question.is_dataset;
        slot->text.size = 0;
        buffer_append(&slot->text, question.text.data, question.text.size);
        slot->last_used = slot->text.failed ? 0 : ++members->clock;
        if (slot->text.failed)
            buffer_free(&slot->text);
    }
    pthread_mutex_unlock(&members->lock);
    object_unref(evicted);
}

static int index_listing(_Atomic(struct name_index *) *place, const struct object *group,
                         const struct listing *listing)
{
    struct name_index *index = nullptr;
    struct name_index *none = nullptr;
    TRY(name_index_new(listing, group->naming == NAMING_PLAIN, &index));
    if (!atomic_compare_exchange_strong(place, &none, index))
        name_index_free(index);
    return 0;
}

static int index_group(_Atomic(struct name_index *) *place, struct object *group)
{
    if (*place)
        return 0;
    struct listing listing = {};
    int status = object_list(group, &listing);
    if (status == 0)
        status = index_listing(place, group, &listing);
    listing_free(&listing);
    return status;
}

int members_list(struct members *members, struct listing *out)
{
    TRY(object_list(members->group, out));
    if (remembers(members) && !members->names)
        TRY(index_listing(&members->names, members->group, out));
    return 0;
}

static int escape_names(struct listing *listing, enum naming naming, struct buffer *scratch)
{
    for (size_t i = 0; i < listing_count(listing); i++) {
        struct span *name = &listing_at(listing, i)->name;
        scratch->size = 0;
        name_escape(scratch, *name, naming, 0);
        TRY(buffer_status(scratch));
        if (span_equal(*name, buffer_span(scratch)))
            continue;
        *name = buffer_span(scratch);
        TRY(arena_keep(&listing->names, name));
    }
    return 0;
}

int members_list_files(struct members *members, struct listing *out)
{
    TRY(members_list(members, out));
    /* These are file names already. */
    if (is_mirrored(members->group))
        return 0;
    struct buffer scratch = {};
    int status = escape_names(out, members->group->naming, &scratch);
    buffer_free(&scratch);
    return status;
}

static void count_miss(struct members *members)
{
    /* A group that cannot be listed goes on asking its source. */
    if (++members->misses == MISSES_BEFORE_LISTING &&
        error_is_transient(index_group(&members->names, members->group)))
        members->misses = 0;
}

int members_open_named(struct members *members, struct span member, struct object **out)
{
    struct question question = {.text = member};
    bool may_be_derived = remembers(members) && name_has_punctuation(member);
    const struct name_index *names = members->names;
    if (may_be_derived && names && !name_index_has(names, name_hash(member)))
        return NODE_ABSENT;
    if (remembers(members) && recall(members, question, out))
        return *out ? 0 : NODE_ABSENT;

    int status = object_open_member(members->group, member, out);
    if (status == 0)
        remember(members, question, *out);
    if (status != -ENOENT)
        return status;
    remember(members, question, nullptr);
    if (may_be_derived)
        count_miss(members);
    return NODE_ABSENT;
}

/* nearest/ and analogy/ list nothing, so every keyed directory learns its long keys from by-key. */
static int index_keys(struct members *table)
{
    if (table->keys)
        return 0;
    struct object *by_key = nullptr;
    TRY(object_open_member(table->group, span_of("by-key"), &by_key));
    int status = index_group(&table->keys, by_key);
    object_unref(by_key);
    return status;
}

static int uncut(struct members *members, uint64_t hash, struct span *member)
{
    struct members *table = members->table;
    TRY(table ? index_keys(table) : index_group(&members->names, members->group));
    return name_index_uncut(table ? table->keys : members->names, hash, member) ? 0 : NODE_ABSENT;
}

static int open_unescaped(struct members *members, struct span file_name, struct object **out)
{
    struct buffer storage = {};
    struct span member = name_unescape(file_name, members->group->naming, &storage);
    int status = buffer_status(&storage);
    if (status == 0)
        status = members_open_named(members, member, out);
    buffer_free(&storage);
    return status;
}

int members_open_file(struct members *members, struct span file_name, struct object **out)
{
    if (is_mirrored(members->group))
        return members_open_named(members, file_name, out);
    /* Cut names come first, since with --unknown a table has an answer for any key. */
    uint64_t hash = 0;
    struct span member;
    int status = name_is_cut(file_name, &hash) ? uncut(members, hash, &member) : NODE_ABSENT;
    if (status == 0)
        return members_open_named(members, member, out);
    if (status < 0 && (members->table || error_is_transient(status)))
        return status;
    return open_unescaped(members, file_name, out);
}

static int open_columns(struct object *group, struct span fields, struct object **out)
{
    if (is_mirrored(group) || group->naming != NAMING_PLAIN)
        return fail(ENOENT, "this directory is not an array, and has no views or slices");
    struct field_names names = {};
    int status = fields.data ? slice_split_fields(fields, &names) : 0;
    if (status == 0)
        status = convention_group_dataset(group, names.items, names.count, out);
    slice_free_fields(&names);
    return status;
}

static int open_group_dataset(struct members *members, struct span file_name, struct object *group,
                              struct span fields, struct object **out)
{
    char *text = format_text("%.*s/%.*s", (int)file_name.size, file_name.data, (int)fields.size,
                             fields.data ? fields.data : "");
    if (!text)
        return -ENOMEM;
    struct question question = {span_of(text), true};
    int status = 0;
    if (!recall(members, question, out)) {
        status = open_columns(group, fields, out);
        if (status == 0)
            remember(members, question, *out);
    }
    free(text);
    return status;
}

int members_open_dataset(struct members *members, struct span file_name, struct object *member,
                         struct span *fields, struct object **out)
{
    struct object *target = nullptr;
    int status = object_follow(member, &target);
    if (status < 0)
        return status == -EACCES ? -ENOENT : status;
    if (target->kind != OBJECT_GROUP) {
        *fields = (struct span){};
        *out = target;
        return 0;
    }
    status = open_group_dataset(members, file_name, target, *fields, out);
    object_unref(target);
    return status;
}
