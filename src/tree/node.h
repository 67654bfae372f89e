/* node.h: what the kinds of node have in common. Private to this folder. */
#pragma once

#include "tree/tree.h"

/* Directories below the root. A symlink that climbs out of this many still fits in PATH_MAX. */
enum {
    MAX_DEPTH = 1024
};

struct node_ops {
    mode_t type;
    /* Of a directory, as node_lookup and node_list. */
    int (*lookup)(struct node *directory, struct span name, struct node **out);
    int (*list)(struct node *directory, struct listing *out);
    void (*destroy)(struct node *node); /* releases `state` */
    bool shows_attributes;
    bool is_control; /* in .slabfs, which belongs to no source */
};

struct node {
    struct refs refs;
    const struct node_ops *ops;
    struct node *parent;
    struct object *object;
    uint64_t inode;

    struct members *members; /* of a directory that shows a group */
    const struct view *view; /* in which a directory lists its datasets; nullptr for bare */
    void *state;             /* what else its kind needs */
    char *target;            /* of a symlink */

    struct array *array;     /* the part of a dataset that the name selects; may be nullptr */
    struct content *content; /* nullptr only beside a failure */
    _Atomic(char *) failure; /* why a regular file cannot be read; set at most once */
    _Atomic(struct buffer *) xattrs;

    unsigned depth;
    bool is_volatile;
    bool is_small;    /* in the sense of MEASURE_SMALL */
    bool has_control; /* a root with no member that is called .slabfs */
    /* How much of the name is a member's; 0 for the likes of .csv and .info. */
    size_t stem_size;
    char name[];
};

/* Takes its own references. The stem is the whole name, and the inode follows from the path. */
int node_new(const struct node_ops *ops, struct node *parent, struct span name,
             struct object *object, struct node **out);

/* Ends the making of a node: hands it out, or frees it if `status` is a failure. */
int node_finish(struct node *node, int status, struct node **out);

/* Makes a regular file unreadable for the calling thread's latest cause, unless `status` is no
 * failure or a transient one, which is returned. */
int node_keep_failure(struct node *node, int status);

/* Gives the node the inode number that every hard link to its object has in this view. */
void node_share_inode(struct node *node, const struct view *view);

/* Appends the path of the member that the node shows, which unlike a dataset path names keys. */
void node_append_member_path(const struct node *node, struct buffer *out);

/* True for a directory of the host, as opposed to a group inside a file. */
static inline bool is_mirrored(const struct object *object)
{
    return object->kind == OBJECT_GROUP && S_ISDIR(object->file->stat.st_mode);
}
