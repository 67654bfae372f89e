/* inodes.h: the node ids that the kernel knows, one for each path.
 *
 * A directory keeps its id when its source changes, so that a shell inside keeps its place. A file
 * gets a new one, so that the page cache can never mix two versions. */
#pragma once

#include "mount/libfuse.h"
#include "tree/tree.h"

struct inodes;
struct inode;

/* Takes over `root`, also on failure. */
int inodes_new(const struct settings *settings, struct node *root, struct inodes **out);
void inodes_free(struct inodes *inodes);

struct inode *inodes_get(struct inodes *inodes, fuse_ino_t id);

/* Opens `name`, fills in `entry` for the kernel and counts one lookup. Returns as node_lookup. */
int inodes_lookup(struct inodes *inodes, struct inode *parent, const char *name,
                  enum measuring measuring, struct fuse_entry_param *entry);
/* True if an entry that was looked up earlier, and is not forgotten, is what a lookup would give
 * now, as long as its directory's source is unchanged. */
bool inodes_entry_holds(struct inodes *inodes, const struct fuse_entry_param *entry);
void inodes_forget(struct inodes *inodes, fuse_ino_t id, uint64_t lookups);

/* A reference to the node that the inode stands for. nullptr for a directory that was dismissed,
 * which the root never is. */
struct node *inodes_node(struct inodes *inodes, struct inode *inode);
/* The same, but a directory is first opened again, or brought up to date with its source.
 * `*out` is nullptr after a failure. */
int inodes_current_node(struct inodes *inodes, struct inode *inode, struct node **out);

const struct settings *inodes_settings(const struct inodes *inodes);
/* Appends each name from the root down, after a slash. */
void inode_append_path(const struct inode *inode, struct buffer *out);

/* The lookups in a directory that the kernel has asked for, as opposed to those of listings. */
void inode_count_lookup_asked(struct inode *inode);
uint64_t inode_lookups_asked(const struct inode *inode);

/* Borrows the tally of the dataset that the inode shows; may be nullptr. */
struct tally *inode_tally(struct inode *inode, const struct node *node);

/* Notes that the kernel is given attributes, for which node_stat returned `stat_result`. Returns
 * how long it may keep them. */
double inode_note_attributes(struct inode *inode, const struct node *node, int stat_result);
/* True while the kernel takes the file to have NODE_UNMEASURED_SIZE. */
bool inode_shows_placeholder(const struct inode *inode);

/* How long the kernel may remember a name that is not leased, or that there is none. */
#define NAME_TIMEOUT 0.5
