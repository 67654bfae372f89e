/* object.h: what every source is made of: groups, datasets and links.
 *
 * An object belongs to one version of a file, never changes, and may be used from any thread. */
#pragma once

#include "source/file.h"
#include "source/properties.h"

enum object_kind {
    OBJECT_UNKNOWN, /* only in a listing, where finding out would cost a read */
    OBJECT_GROUP,
    OBJECT_DATASET,
    OBJECT_LINK,
    OBJECT_FILE, /* bytes with no views or slices: a mirrored file, a committed type's line */
};

/* How a group's members are named in a directory. */
enum naming {
    NAMING_PLAIN,
    NAMING_KEYED_FILES,  /* KEY and exactly one suffix, as in by-key/ and nearest/ */
    NAMING_KEYED_GROUPS, /* KEY alone, with "." as %2E and the empty key as %, as in analogy/ */
};

/* Departures from the usual layout of the text views. */
struct text_style {
    bool one_line;  /* a 1-D array is a single line, with single spaces in .txt */
    bool no_header; /* a compound has no header row */
};

struct member {
    struct span name;
    enum object_kind kind;
};

/* A group's members, in order. Start from {}. */
struct listing {
    struct buffer members; /* of struct member */
    struct arena names;
};

struct object;

/* Every method is optional. Results belong to the caller, who frees lists after a failure too. */
struct object_ops {
    int (*list)(struct object *group, struct listing *out);
    /* ENOENT if there is no such member. One that exists but is damaged opens, with `error`. */
    int (*open_member)(struct object *group, struct span name, struct object **out);
    /* What a link finally leads to; ENOENT if it dangles and ELOOP if it never ends. */
    int (*follow)(struct object *link, struct object **out);
    int (*attributes)(struct object *object, struct properties *out);
    /* Adds this source's facts for .info: layout, chunks, filters, stored_size, decoded... */
    int (*describe)(struct object *object, struct properties *out);
    /* Releases what the implementation holds, but not the common members or the object itself. */
    void (*destroy)(struct object *object);
};

/* Implementations embed this as their first member. The object owns what its members point to. */
struct object {
    struct refs refs;
    const struct object_ops *ops;
    enum object_kind kind;
    struct file *file; /* gives the version, times, owner and permissions */
    /* Equal for hard links to one object of `file`; 0 if it has no identity beyond its path. */
    uint64_t address;
    bool is_root;        /* of its file: absolute link targets start here */
    bool has_attributes; /* false promises that there are none, which spares asking */

    /* Of a dataset or a file. nullptr for a null dataspace, and where it cannot be read. */
    struct array *array;
    /* Why its values cannot be read. An `array` beside it only gives the type and the shape. */
    char *error;
    struct text_style style;

    enum naming naming; /* of a group */
    /* Of a link: a path in its file, absolute or relative to its group. nullptr if it leads out of
     * the file and cannot be followed, and then `error` says why. An external link that can be
     * followed is never seen: its target stands in its place. */
    char *target;
};

/* Allocates a zeroed implementation of `size` bytes, with its own reference to `file`. */
int object_new(size_t size, const struct object_ops *ops, enum object_kind kind, struct file *file,
               struct object **out);
/* A dataset or a file that is nothing but `array`, to which it takes its own reference. */
int object_of_array(enum object_kind kind, struct file *file, struct array *array,
                    struct object **out);
/* A dataset that cannot be read, for the calling thread's latest cause. */
int object_of_error(struct file *file, struct object **out);
/* A link that dangles, for the calling thread's latest cause. */
int object_of_dead_link(struct file *file, struct object **out);
struct object *object_ref(struct object *object);
void object_unref(struct object *object);

int object_list(struct object *group, struct listing *out);
int object_open_member(struct object *group, struct span name, struct object **out);
/* Follows a link; anything else is returned as it is, with a new reference. */
int object_follow(struct object *object, struct object **out);
/* Opens a path of names separated by slashes below `group`, following every link. */
int object_open_path(struct object *group, struct span path, struct object **out);
int object_attributes(struct object *object, struct properties *out);
int object_describe(struct object *object, struct properties *out);
/* Borrows a dataset's array, or fails with the reason why it has none that can be read. */
int object_array(struct object *object, struct array **out);

int listing_add(struct listing *listing, struct span name, enum object_kind kind); /* copies */
void listing_free(struct listing *listing);

static inline size_t listing_count(const struct listing *listing)
{
    return listing->members.size / sizeof(struct member);
}

static inline struct member *listing_at(const struct listing *listing, size_t index)
{
    return (struct member *)listing->members.data + index;
}
