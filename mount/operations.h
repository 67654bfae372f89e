/* operations.h: answers the kernel's requests from the tree. The session's data is its inodes. */
#pragma once

#include "mount/libfuse.h"

extern const struct fuse_lowlevel_ops operations;

/* From readdir.c. */
void readdir_open(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info);
void readdir_read(fuse_req_t fuse, fuse_ino_t id, size_t size, off_t offset,
                  struct fuse_file_info *info);
void readdir_release(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *info);
/* Frees the directories that were still open when the mount ended. */
void readdir_release_all(void *inodes);
