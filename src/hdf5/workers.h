/* workers.h: the pool of worker processes, and which files each of them holds. */
#pragma once

#include "hdf5/peer.h"
#include "hdf5/protocol.h"
#include "source/file.h"

struct worker;

/* Waits for a worker, if possible one that holds `file` already. */
int workers_take(const struct file *file, struct worker **out);
/* libhdf5 leaks a little on some of its error paths, so a worker that has met many errors is ended.
 * Keeps the calling thread's cause. */
void worker_note_error(struct worker *worker);

void workers_give_back(struct worker *worker);

struct errand {
    enum request_kind kind;
    struct file *const *files;
    size_t file_count; /* at most MAX_REQUEST_FILES */
    struct span rest;  /* what follows the request's heading */
};

/* Runs one request, in a new process if the last was lost. Fails only if no reply came, and then
 * `*loss` says why. */
int worker_ask(struct worker *worker, struct errand errand, struct buffer *reply, enum loss *loss);

void workers_stop(void);
