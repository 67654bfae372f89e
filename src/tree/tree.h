/* tree.h: the namespace: paths, listings and extended attributes, with no knowledge of FUSE.
 *
 * A node is one path in one version of its sources. It never changes, keeps its parent alive, and
 * may be used from any thread. A failure's cause does not name the path; the caller adds that. */
#pragma once

#include <sys/stat.h>

#include "view/content.h"

struct node;

/* The root, for the source's current version. */
int tree_open(const struct settings *settings, struct node **root);
struct node *node_ref(struct node *node);
void node_unref(struct node *node);

/* The positive result of node_lookup for a name that is simply not there. Shells and file managers
 * try such names all the time, so they are not worth a line in the log, as -ENOENT is. */
enum {
    NODE_ABSENT = 1
};

/* Opens one name, which is not "." or "..", in a directory. Reads no values. */
int node_lookup(struct node *directory, const char *name, struct node **out);
/* False for .slabfs, which opens even where the source has gone or is damaged. */
bool node_lookup_needs_source(const struct node *directory, const char *name);

/* Opens a path below `root` as the kernel would, following symlinks; the last only if `follow`. */
int node_resolve(struct node *root, const char *path, bool follow, struct node **out);

/* A directory's file names, each also ending in a NUL. Kinds are as the directory shows them:
 * GROUP for a directory, LINK for a symlink, FILE or DATASET for a regular file, or UNKNOWN. */
int node_list(struct node *directory, struct listing *out);
/* The st_ino of a listed name, or some other number that is not 0 if only a lookup could tell. */
uint64_t node_listed_inode(const struct node *directory, struct span name);

/* S_IFDIR, S_IFREG or S_IFLNK. */
mode_t node_type(const struct node *node);

/* The size that a regular file shows while it is unmeasured, or if it cannot be read. */
#define NODE_UNMEASURED_SIZE ((off_t)1 << 40)
#define NODE_UNREADABLE_SIZE ((off_t)4096)

/* Which files to read through, of those whose size depends on their values. */
enum measuring {
    MEASURE_NONE,
    MEASURE_SMALL, /* that take microseconds, and wait for nobody */
    MEASURE_ALL
};

/* Fills in everything, but returns 1 and a placeholder size for a file that is left unmeasured. It
 * fails only with EFBIG or a transient cause: a file that cannot be read still answers. */
int node_stat(struct node *node, enum measuring measuring, struct stat *out);

/* Borrows a regular file's content, or fails with the reason why it cannot be read. */
int node_content(struct node *node, struct content **out);
const char *node_link_target(const struct node *node);

/* Names each end in a NUL. An attribute that is not there is ENODATA. */
int node_list_xattrs(struct node *node, struct buffer *names);
int node_get_xattr(struct node *node, const char *name, struct buffer *value);

/* Appends the path of the dataset that the node shows: from the root, starting with a slash, and
 * without any slice, suffix or view directory. */
void node_append_dataset_path(const struct node *node, struct buffer *out);

/* The file that the node's object belongs to. */
struct file *node_file(const struct node *node);

/* False once a lookup of the same path might give something else: when its own file has changed,
 * or that of an ancestor other than a mirrored directory. */
bool node_is_current(const struct node *node);

/* True for a file that is made anew by each lookup, such as .slabfs/stats.json. */
bool node_is_volatile(const struct node *node);
