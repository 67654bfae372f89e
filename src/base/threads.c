#include "base/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/queue.h>

#include "base/home_core.h"
#include "base/work.h"

enum {
    MOST_THREADS = 1024
};

/* One call of threads_for, on its caller's stack. */
struct loop {
    TAILQ_ENTRY(loop) link;
    step_function *step;
    void *context;
    struct work *work;
    size_t count;
    atomic_size_t next;
    /* The rest is under the pool's lock. */
    unsigned helpers;
    pthread_cond_t helpers_left;
    size_t failed_index;
    int status;
    char cause[ERROR_TEXT_SIZE];
};

struct task {
    STAILQ_ENTRY(task) link;
    void (*run)(void *context);
    void *context;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t feeder_woken, helper_woken;
    TAILQ_HEAD(, loop) loops;
    STAILQ_HEAD(, task) tasks;
    pthread_t threads[MOST_THREADS];
    unsigned started, sleeping_helpers, unfinished_tasks;
    atomic_bool is_hurried; /* until every task has finished */
    _Atomic int64_t feeds_until;
    atomic_uint size, busy;
    bool stopping;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .feeder_woken = PTHREAD_COND_INITIALIZER,
          .helper_woken = PTHREAD_COND_INITIALIZER,
          .loops = TAILQ_HEAD_INITIALIZER(pool.loops),
          .tasks = STAILQ_HEAD_INITIALIZER(pool.tasks)};

/* The first thread of the pool. The others, its helpers, take tasks only in a hurry. */
static thread_local bool is_feeder;

void threads_configure(unsigned count)
{
    cpu_set_t allowed;
    if (count == 0)
        count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                                    : MOST_THREADS;
    pool.size = MIN(count, MOST_THREADS);
}

unsigned threads_count(void)
{
    if (pool.size == 0)
        threads_configure(0);
    return pool.size;
}

static int run_step(step_function *step, void *context, size_t index)
{
    if (is_feeder && threads_are_feeding())
        home_core_give_way();
    TRY(work_check());
    return step(context, index);
}

static void run_steps(struct loop *loop)
{
    for (size_t index; (index = loop->next++) < loop->count;) {
        int status = run_step(loop->step, loop->context, index);
        if (status >= 0)
            continue;
        loop->next = loop->count;
        pthread_mutex_lock(&pool.lock);
        if (index < loop->failed_index) {
            loop->failed_index = index;
            loop->status = status;
            (void)snprintf(loop->cause, sizeof loop->cause, "%s", error_text());
        }
        pthread_mutex_unlock(&pool.lock);
    }
}

/* These two are called with the lock held, and drop it while they work. */

static bool help_a_loop(void)
{
    struct loop *loop;
    TAILQ_FOREACH (loop, &pool.loops, link)
        if (loop->next < loop->count && loop->helpers + 1 < pool.size)
            break;
    if (!loop)
        return false;
    loop->helpers++;
    pthread_mutex_unlock(&pool.lock);
    home_core_keep(false);
    work_bind(loop->work);
    run_steps(loop);
    work_bind(nullptr);
    pthread_mutex_lock(&pool.lock);
    if (--loop->helpers == 0)
        pthread_cond_signal(&loop->helpers_left);
    return true;
}

static bool run_a_task(void)
{
    struct task *task = STAILQ_FIRST(&pool.tasks);
    if (!task || !(is_feeder || pool.is_hurried))
        return false;
    STAILQ_REMOVE_HEAD(&pool.tasks, link);
    pthread_mutex_unlock(&pool.lock);
    home_core_keep(is_feeder && threads_are_feeding());
    task->run(task->context);
    free(task);
    pthread_mutex_lock(&pool.lock);
    if (--pool.unfinished_tasks == 0)
        pool.is_hurried = false;
    return true;
}

/* Called with the lock held. */
static void await_work(void)
{
    if (!is_feeder) {
        pool.sleeping_helpers++;
        pthread_cond_wait(&pool.helper_woken, &pool.lock);
        pool.sleeping_helpers--;
    } else if (threads_are_feeding()) {
        clock_wait(&pool.feeder_woken, &pool.lock, LONGEST_PAUSE_IN_FEEDING);
    } else {
        home_core_keep(false);
        pthread_cond_wait(&pool.feeder_woken, &pool.lock);
    }
}

static void *serve(void *self)
{
    is_feeder = self == pool.threads;
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        pool.busy++;
        while (help_a_loop() || run_a_task()) {
        }
        pool.busy--;
        if (pool.stopping)
            break;
        await_work();
    }
    pthread_mutex_unlock(&pool.lock);
    return nullptr;
}

/* Called with the lock held, and drops it first, so that the woken do not wait for it. */
static void unlock_and_wake(size_t count)
{
    size_t helpers = MIN(count, pool.sleeping_helpers);
    pthread_mutex_unlock(&pool.lock);
    for (size_t i = 0; i < helpers; i++)
        pthread_cond_signal(&pool.helper_woken);
    if (helpers < count)
        pthread_cond_signal(&pool.feeder_woken);
}

/* Without memory for another thread the pool stays smaller, and callers do more themselves. */
static void start_threads(void)
{
    while (!pool.stopping && pool.started < threads_count() &&
           threads_spawn(&pool.threads[pool.started], serve, &pool.threads[pool.started]) == 0)
        pool.started++;
}

static int run_alone(size_t count, step_function *step, void *context)
{
    for (size_t index = 0; index < count; index++)
        TRY(run_step(step, context, index));
    return 0;
}

int threads_for(size_t count, step_function *step, void *context)
{
    if (count <= 1 || threads_count() == 1)
        return run_alone(count, step, context);

    struct loop loop = {.step = step,
                        .context = context,
                        .work = work_current(),
                        .count = count,
                        .helpers_left = PTHREAD_COND_INITIALIZER,
                        .failed_index = SIZE_MAX};
    pthread_mutex_lock(&pool.lock);
    start_threads();
    TAILQ_INSERT_TAIL(&pool.loops, &loop, link);
    unlock_and_wake(is_feeder && threads_are_feeding() ? 0 : MIN(count, pool.size) - 1);

    run_steps(&loop);

    pthread_mutex_lock(&pool.lock);
    TAILQ_REMOVE(&pool.loops, &loop, link);
    while (loop.helpers > 0)
        pthread_cond_wait(&loop.helpers_left, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_destroy(&loop.helpers_left);
    return loop.status < 0 ? fail(-loop.status, "%s", loop.cause) : 0;
}

static bool enqueue(void (*run)(void *context), void *context)
{
    struct task *task = allocate(1, sizeof *task);
    if (!task)
        return false;
    task->run = run;
    task->context = context;
    pthread_mutex_lock(&pool.lock);
    start_threads();
    bool accepted = pool.started > 0 && !pool.stopping;
    if (accepted) {
        STAILQ_INSERT_TAIL(&pool.tasks, task, link);
        pool.unfinished_tasks++;
    } else {
        free(task);
    }
    unlock_and_wake(pool.is_hurried);
    pthread_cond_signal(&pool.feeder_woken);
    return accepted;
}

bool threads_submit(void (*run)(void *context), void *context)
{
    bool accepted = enqueue(run, context);
    threads_hurry();
    return accepted;
}

bool threads_feed(void (*run)(void *context), void *context)
{
    pool.feeds_until = clock_now() + LONGEST_PAUSE_IN_FEEDING;
    return enqueue(run, context);
}

void threads_hurry(void)
{
    if (pool.is_hurried)
        return;
    pthread_mutex_lock(&pool.lock);
    pool.is_hurried = pool.unfinished_tasks > 0;
    /* The feeder may be in a loop that nobody was woken for. */
    unlock_and_wake(TAILQ_EMPTY(&pool.loops) ? pool.unfinished_tasks : pool.size);
}

bool threads_are_feeding(void)
{
    return !pool.is_hurried && clock_now() < pool.feeds_until;
}

bool threads_are_idle(void)
{
    return pool.busy == 0;
}

int threads_spawn(pthread_t *thread, void *(*run)(void *context), void *context)
{
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked;
    sigset_t previous;
    home_core_keep(false);
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int code = pthread_create(thread, nullptr, run, context);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    errno = code;
    return code ? fail_errno("cannot start a thread") : 0;
}

void threads_stop(void)
{
    work_cancel_all();
    pthread_mutex_lock(&pool.lock);
    pool.stopping = true;
    unsigned started = pool.started;
    pool.started = 0;
    pthread_cond_signal(&pool.feeder_woken);
    pthread_cond_broadcast(&pool.helper_woken);
    pthread_mutex_unlock(&pool.lock);
    for (unsigned i = 0; i < started; i++)
        pthread_join(pool.threads[i], nullptr);
}
