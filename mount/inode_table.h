/* inode_table.h: what inodes.c and watcher.c share. What changes is atomic, or under the lock. */
#pragma once

#include <sys/queue.h>

#include "base/map.h"
#include "mount/inodes.h"

struct inode {
    struct map_link link;
    TAILQ_ENTRY(inode) by_use;
    struct inode_list *list; /* the one that `by_use` is in */
    TAILQ_ENTRY(inode) in_leases;
    struct inode *parent;
    struct node *node;       /* nullptr while a directory is dismissed */
    uint64_t parent_version; /* the serial of the parent's file when the name was opened */
    uint64_t holds;          /* the kernel's lookups, and one for each child */
    _Atomic(struct tally *) tally;
    _Atomic int64_t searched_at; /* when the latest lookup in this directory ended */
    _Atomic uint64_t lookups_asked;
    atomic_uint searches;          /* the lookups in it that are under way */
    atomic_bool shows_placeholder; /* the size that the kernel was last given is not the real one */
    bool is_directory;
    bool is_source; /* its file is not its parent's */
    bool is_named;  /* a lookup of its name finds it */
    bool is_leased;
    char name[];
};

TAILQ_HEAD(inode_list, inode);

struct inodes {
    pthread_mutex_t lock;
    const struct settings *settings;
    struct inode *root;
    struct map by_name;
    struct inode_list leases; /* in the order of their versions */
    struct inode_list kept;   /* least recently used first, and so children before their parents */
    struct inode_list dismissed; /* those that the kernel was asked to forget, and the root */
    struct inode_list waiting;   /* dismissed files whose names are yet to be taken back */
    size_t lease_count, kept_count, kept_sources;

    pthread_t watcher;
    pthread_cond_t watcher_woken;
    struct fuse_session *session; /* while the watcher is to run */
};

static inline fuse_ino_t inode_id(const struct inode *inode)
{
    return inode->parent ? (fuse_ino_t)inode : FUSE_ROOT_ID;
}

/* These are called with the lock held. */

/* inodes.c */
void inodes_unname(struct inodes *inodes, struct inode *inode);

/* watcher.c. True if the kernel may remember the name until it is revoked. */
bool watcher_lease(struct inodes *inodes, struct inode *inode);
void watcher_note_use(struct inodes *inodes, struct inode *inode);
/* Leaves the inode without a lease, and in `dismissed`. */
void watcher_let_go(struct inodes *inodes, struct inode *inode);
