/* roster.h: a group's links, in order and by name, and descriptions of them fetched in batches. */
#pragma once

#include "hdf5/protocol.h"
#include "source/object.h"

struct roster_entry {
    struct span name;
    uint64_t address; /* of a hard link */
    enum link_kind kind;
};

/* For siblings.h: the positions after the subgroup walked last, and after those ahead of it. */
struct roster_walk {
    size_t walked_end, prepared_end, expected_end;
};

struct roster {
    struct refs refs;
    size_t count;
    struct roster_entry *entries;
    uint32_t *slots; /* an entry's index + 1, by the hash of its name */
    size_t slot_mask;
    atomic_uchar *page_loads; /* how often each page of descriptions has been asked for */
    struct roster_walk walk;
};

/* From the protocol's listing, which ends the message. */
int roster_take(struct wire *listing, struct roster **out);
struct roster *roster_ref(struct roster *roster);
void roster_unref(struct roster *roster); /* accepts nullptr */

const struct roster_entry *roster_find(const struct roster *roster, struct span name);

/* Fetches the first batch of descriptions, for a reader who is expected in `group`. */
int roster_prepare_walk(struct object *group, const struct roster *roster);

/* Opens a hard link by way of a batch of its neighbours, for a reader who is walking `group`, which
 * owns `roster`. */
int roster_open_walking(struct object *group, const struct roster *roster,
                        const struct roster_entry *entry, struct object **out);
