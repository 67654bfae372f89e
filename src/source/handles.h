/* handles.h: the pool of open sources. A source is closed when it is the least recently used past
 * --max-open-files, after --idle-close, when it changes, when its last user goes, and at exit. */
#pragma once

#include <sys/queue.h>

#include "source/file.h"

/* A file's place in the pool. Start from {}. */
struct handle {
    TAILQ_ENTRY(handle) by_age;
    uint64_t serial;
    bool is_open, is_pinned;
    int descriptor;
    atomic_uint borrowers; /* reaches and leaves 0 only under the pool's lock */
    int64_t last_used;
};

void handles_configure(unsigned most_open, double idle_seconds);
unsigned handles_most_open(void);

/* `hook` learns the serial of each file that the pool closes, so that whoever was given its
 * descriptor closes theirs. It runs on any thread, with no lock held, and must not wait long. */
void handles_on_close(void (*hook)(uint64_t serial));

/* For the files of this folder. Borrowing returns the descriptor or a failure. */
int handle_borrow(struct handle *handle, const struct file *file);
void handle_return(struct handle *handle);
void handle_close(struct handle *handle); /* unless it is borrowed */
/* Takes over a descriptor that could not be opened again. It stays outside the pool and its limit.
 */
void handle_pin(struct handle *handle, uint64_t serial, int descriptor);
void handle_release(struct handle *handle); /* closes a pinned one too */

/* Closes everything and joins the pool's timer. */
void handles_stop(void);
