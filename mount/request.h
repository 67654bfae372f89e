/* request.h: one request from the kernel: its cancellation, its statistics and its failure. */
#pragma once

#include <sys/queue.h>

#include "base/stats.h"
#include "base/work.h"
#include "mount/inodes.h"

/* Lives on the stack of the thread that serves it. */
struct request {
    fuse_req_t fuse;
    struct inodes *inodes;
    struct inode *inode;
    enum operation operation;
    struct work work;
    int64_t started;
    pid_t caller;
    bool is_signalled;
    LIST_ENTRY(request) in_signalled;
};

void request_begin(struct request *request, fuse_req_t fuse, fuse_ino_t id,
                   enum operation operation);

/* Charges the request's time and memory to the dataset that `node` shows. */
void request_charge(struct request *request, const struct node *node);

/* Ends the request, and returns true if the caller is now to send its reply. A failure has been
 * answered, and logged with the path of the inode and of `name` in it, which may be nullptr. */
bool request_end(struct request *request, int status, const char *name);

/* Cancels the requests whose callers have been told to stop. Call it ten times a second. */
void request_check_signals(void);
