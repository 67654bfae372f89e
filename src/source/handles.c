#include "source/handles.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stats.h"
#include "base/threads.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t timer_woken;
    TAILQ_HEAD(, handle) unborrowed; /* least recently used first */
    unsigned open, most_open;
    int64_t idle;
    _Atomic(void (*)(uint64_t serial)) on_close;
    pthread_t timer;
    bool has_timer, is_stopping;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .timer_woken = PTHREAD_COND_INITIALIZER,
          .unborrowed = TAILQ_HEAD_INITIALIZER(pool.unborrowed),
          .most_open = 64,
          .idle = 5 * SECOND};

void handles_configure(unsigned most_open, double idle_seconds)
{
    /* Half of the descriptors stay for workers, listings and the cache on disk. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    pool.most_open = (unsigned)MAX(1, MIN(most_open, limit.rlim_cur / 2));
    pool.idle = (int64_t)(idle_seconds * (double)SECOND);
}

unsigned handles_most_open(void)
{
    return pool.most_open;
}

void handles_on_close(void (*hook)(uint64_t serial))
{
    pool.on_close = hook;
}

static void close_everywhere(int descriptor, uint64_t serial)
{
    close(descriptor);
    void (*hook)(uint64_t) = pool.on_close;
    if (hook)
        hook(serial);
}

/* Called with the lock held, which it drops for a while. The handle may be freed meanwhile. */
static void close_unborrowed(struct handle *handle)
{
    int descriptor = handle->descriptor;
    uint64_t serial = handle->serial;
    TAILQ_REMOVE(&pool.unborrowed, handle, by_age);
    handle->is_open = false;
    pool.open--;
    stats_add(COUNT_OPEN_FILES, -1);
    pthread_mutex_unlock(&pool.lock);

    close_everywhere(descriptor, serial);
    stats_add(COUNT_CLOSED, 1);
    pthread_mutex_lock(&pool.lock);
}

static void close_down_to(unsigned count)
{
    while (pool.open > count && !TAILQ_EMPTY(&pool.unborrowed))
        close_unborrowed(TAILQ_FIRST(&pool.unborrowed));
}

static void *close_when_idle(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (!pool.is_stopping) {
        struct handle *oldest = TAILQ_FIRST(&pool.unborrowed);
        int64_t remaining = oldest ? oldest->last_used + pool.idle - clock_now() : pool.idle;
        if (oldest && remaining <= 0)
            close_unborrowed(oldest);
        else if (pool.open > 0)
            clock_wait(&pool.timer_woken, &pool.lock, MAX(remaining, 10 * MILLISECOND));
        else
            pthread_cond_wait(&pool.timer_woken, &pool.lock);
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* False if a directory on the way was swapped for a symlink after confinement had checked it. */
static bool is_at(int descriptor, const char *path)
{
    char link[32];
    char actual[PATH_MAX];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t size = readlink(link, actual, sizeof actual - 1);
    actual[MAX(size, 0)] = '\0';
    return size < 0 || strcmp(actual, path) == 0;
}

static int open_version(const struct file *file)
{
    /* Without blocking, in case the path has become a FIFO. */
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return errno == ENOENT || errno == ENOTDIR ? -ESTALE : fail_errno("%s", file->path);
    struct stat now;
    if (fstat(descriptor, &now) == 0 && file_same_version(&now, &file->stat) &&
        is_at(descriptor, file->path))
        return descriptor;
    close(descriptor);
    return -ESTALE;
}

/* Called with the lock held, which it drops for a while. */
static int open_handle(struct handle *handle, const struct file *file)
{
    if (!pool.has_timer && !pool.is_stopping) {
        TRY(threads_spawn(&pool.timer, close_when_idle, nullptr));
        pool.has_timer = true;
    }
    close_down_to(pool.most_open - 1);
    int descriptor;
    for (;;) {
        pthread_mutex_unlock(&pool.lock);
        descriptor = open_version(file);
        pthread_mutex_lock(&pool.lock);
        if ((descriptor != -EMFILE && descriptor != -ENFILE) || TAILQ_EMPTY(&pool.unborrowed))
            break;
        close_down_to(pool.open / 2);
    }
    TRY(descriptor);
    if (handle->is_open) { /* another thread was quicker */
        close(descriptor);
        return 0;
    }
    handle->serial = file->serial;
    handle->is_open = true;
    handle->descriptor = descriptor;
    TAILQ_INSERT_TAIL(&pool.unborrowed, handle, by_age);
    if (pool.open++ == 0)
        pthread_cond_signal(&pool.timer_woken);
    stats_add(COUNT_OPEN_FILES, 1);
    stats_add(COUNT_OPENED, 1);
    return 0;
}

/* While others hold a loan too the pool does not change, so parallel readers need no lock. */
static bool change_shared_loan(struct handle *handle, int change)
{
    for (unsigned count = handle->borrowers; count > 0 && count + (unsigned)change > 0;)
        if (atomic_compare_exchange_weak(&handle->borrowers, &count, count + (unsigned)change))
            return true;
    return false;
}

int handle_borrow(struct handle *handle, const struct file *file)
{
    if (change_shared_loan(handle, +1))
        return handle->descriptor;
    pthread_mutex_lock(&pool.lock);
    int result = handle->is_open ? 0 : open_handle(handle, file);
    if (result == 0) {
        if (handle->borrowers++ == 0)
            TAILQ_REMOVE(&pool.unborrowed, handle, by_age);
        result = handle->descriptor;
    }
    pthread_mutex_unlock(&pool.lock);
    return result;
}

void handle_return(struct handle *handle)
{
    if (change_shared_loan(handle, -1))
        return;
    int64_t now = clock_now();
    pthread_mutex_lock(&pool.lock);
    if (--handle->borrowers == 0) {
        handle->last_used = now;
        TAILQ_INSERT_TAIL(&pool.unborrowed, handle, by_age);
        close_down_to(pool.idle > 0 ? pool.most_open : 0);
    }
    pthread_mutex_unlock(&pool.lock);
}

void handle_close(struct handle *handle)
{
    pthread_mutex_lock(&pool.lock);
    if (handle->is_open && handle->borrowers == 0)
        close_unborrowed(handle);
    pthread_mutex_unlock(&pool.lock);
}

void handle_pin(struct handle *handle, uint64_t serial, int descriptor)
{
    /* A loan that never ends keeps it off the list of those that may be closed. */
    *handle = (struct handle){.serial = serial,
                              .is_open = true,
                              .is_pinned = true,
                              .descriptor = descriptor,
                              .borrowers = 1};
}

void handle_release(struct handle *handle)
{
    if (handle->is_pinned)
        close_everywhere(handle->descriptor, handle->serial);
    else
        handle_close(handle);
}

void handles_stop(void)
{
    pthread_mutex_lock(&pool.lock);
    close_down_to(0);
    bool has_timer = pool.has_timer;
    pool.has_timer = false;
    pool.is_stopping = true;
    pthread_cond_signal(&pool.timer_woken);
    pthread_mutex_unlock(&pool.lock);
    if (has_timer)
        pthread_join(pool.timer, nullptr);
}
