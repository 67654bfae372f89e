/* threads.h: the process's one pool of computing threads, started on first use. */
#pragma once

#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"

#define LONGEST_PAUSE_IN_FEEDING (10 * MILLISECOND)

/* Call before any parallel work. 0 means the CPUs that the process may use. */
void threads_configure(unsigned count);
unsigned threads_count(void);

typedef int step_function(void *context, size_t index);

/* Runs step(context, 0 .. count - 1) on the caller and on idle threads, starting them in order.
 * May be nested. Stops at a failure or on cancellation, and returns the failure of the lowest
 * index with its cause. */
int threads_for(size_t count, step_function *step, void *context);

/* Runs `produce` in parallel and `consume` in order, one at a time, on any thread. At most
 * `window` indexes are between the two, so index % window can name a slot. `consume` may be
 * nullptr.
 */
int threads_pipeline(size_t count, size_t window, step_function *produce, step_function *consume,
                     void *context);

/* Queues background work, which runs when no caller of threads_for needs help. False if it could
 * not be queued. At shutdown it still runs, cancelled, so that it can release what it holds. */
bool threads_submit(void (*run)(void *context), void *context);

/* The same for work that is not wanted yet. One thread does such tasks in order, which leaves the
 * other cores to the reader, until threads_hurry calls the rest in. */
bool threads_feed(void (*run)(void *context), void *context);
void threads_hurry(void);
/* True while that one thread is keeping up with a stream of them that has no long pause. */
bool threads_are_feeding(void);

/* True while the pool has nothing to do. */
bool threads_are_idle(void);

/* Starts a joinable thread outside the pool, with asynchronous signals blocked. */
int threads_spawn(pthread_t *thread, void *(*run)(void *context), void *context);

/* Drains the queue and joins the pool. */
void threads_stop(void);
