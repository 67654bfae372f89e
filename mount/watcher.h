/* watcher.h: the thread that takes names back from the kernel.
 *
 * The kernel may remember most names of a single-file source for ever, which makes a warm open
 * free; these leases are revoked when the source changes. Left alone, it would also keep every node
 * until its own memory ran short; the least recently used past a limit are dismissed. */
#pragma once

#include "mount/inodes.h"

int watcher_start(struct inodes *inodes, struct fuse_session *session);
/* It may be waiting for a request, so stop it while the server still answers. */
void watcher_stop(struct inodes *inodes);

/* True if the kernel could remember `count` more files of `directory` until they are revoked. */
bool watcher_has_leases_for(struct inodes *inodes, const struct node *directory, size_t count);
