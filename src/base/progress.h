/* progress.h: a line on the terminal for work that takes over a second. */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct progress {
    pthread_mutex_t lock;
    const char *activity, *subject; /* borrowed */
    uint64_t done, total;
    int64_t next_drawing;
    bool is_drawn;
};

/* Shows as "slabfs: ACTIVITY SUBJECT: 42%", if stderr is a terminal. With a `total` of 0, the
 * amounts are bytes and show as they are. */
void progress_start(struct progress *progress, const char *activity, const char *subject,
                    uint64_t total);

/* From any thread; meant for steps of a millisecond or so. */
void progress_add(struct progress *progress, uint64_t amount);

/* Erases the line. Call it after a failure too. */
void progress_finish(struct progress *progress);
