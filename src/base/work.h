/* work.h: whom a thread is working for, so that it can be cancelled and its cost be charged.
 *
 * The thread pool binds the caller's work in every thread that helps it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

struct work {
    atomic_bool cancelled;
    struct tally *tally; /* borrowed; may be nullptr */
    bool is_one_pass;    /* over so much that it will not be wanted again soon */
    bool is_impatient;   /* would rather fail than wait for another thread or process */
};

/* Returns the previous binding, for the caller to restore. Either may be nullptr. */
struct work *work_bind(struct work *work);
struct work *work_current(void);

/* -EINTR once this thread's work is cancelled. Long loops ask every few milliseconds. */
int work_check(void);

/* Cancels all work, present and future: the process is shutting down. */
void work_cancel_all(void);

/* Asked before waiting: -EAGAIN if this thread's work is impatient. */
int work_check_patience(void);

/* pthread_cond_wait that may return early, and fails as the two checks do. */
int work_wait(pthread_cond_t *condition, pthread_mutex_t *lock);

/* Slow set-up that must succeed once. Start from {}. */
struct once {
    atomic_int state;
};

/* Runs `prepare` unless it has succeeded before. Other callers wait for it, and can be cancelled
 * while they do. After a failure the next caller tries again. */
int once_run(struct once *once, int (*prepare)(void *context), void *context);
bool once_is_done(const struct once *once);
