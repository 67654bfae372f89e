#include "base/work.h"

#include "base/clock.h"
#include "base/memory.h"

static thread_local struct work *bound;
static atomic_bool shutting_down;

struct work *work_bind(struct work *work)
{
    struct work *previous = bound;
    bound = work;
    return previous;
}

struct work *work_current(void)
{
    return bound;
}

int work_check(void)
{
    if (shutting_down || (bound && bound->cancelled))
        return fail(EINTR, "interrupted");
    return 0;
}

void work_cancel_all(void)
{
    shutting_down = true;
}

int work_check_patience(void)
{
    return bound && bound->is_impatient ? fail(EAGAIN, "it would have to wait") : 0;
}

int work_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    TRY(work_check());
    TRY(work_check_patience());
    clock_wait(condition, lock, 100 * MILLISECOND);
    return 0;
}

enum {
    ONCE_IDLE,
    ONCE_RUNNING,
    ONCE_AWAITED,
    ONCE_DONE
};

static pthread_mutex_t once_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t once_ended = PTHREAD_COND_INITIALIZER;

static int once_await(struct once *once)
{
    int status = 0;
    int state = ONCE_RUNNING;
    pthread_mutex_lock(&once_lock);
    if (atomic_compare_exchange_strong(&once->state, &state, ONCE_AWAITED) || state == ONCE_AWAITED)
        status = work_wait(&once_ended, &once_lock);
    pthread_mutex_unlock(&once_lock);
    return status;
}

int once_run(struct once *once, int (*prepare)(void *context), void *context)
{
    for (;;) {
        int state = ONCE_IDLE;
        if (once_is_done(once))
            return 0;
        if (atomic_compare_exchange_strong(&once->state, &state, ONCE_RUNNING))
            break;
        TRY(once_await(once));
    }
    int status = prepare(context);
    if (atomic_exchange(&once->state, status < 0 ? ONCE_IDLE : ONCE_DONE) == ONCE_AWAITED) {
        pthread_mutex_lock(&once_lock);
        pthread_cond_broadcast(&once_ended);
        pthread_mutex_unlock(&once_lock);
    }
    return status;
}

bool once_is_done(const struct once *once)
{
    return once->state == ONCE_DONE;
}
