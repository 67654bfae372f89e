/* lock_times.c: a library for LD_PRELOAD that measures the CPU time spent under each mutex.
 *
 * As slabfs exits, it appends a line for each mutex to the file $LOCK_TIMES: the object and offset
 * that first took it, the nanoseconds it was held, and how often it was taken and found taken. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SLOTS = 1 << 16,
    CALIBRATIONS = 1000
};

/* But for `mutex`, a slot is guarded by the mutex that it describes. */
static struct slot {
    pthread_mutex_t *_Atomic mutex;
    const char *site;
    int64_t since, held, taken, contended;
} slots[SLOTS];

#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic next;                                                                 \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        (typeof(name) *)next;                                                                      \
    })

/* The thread's own clock stands still while it is preempted, as it often is on few cores. */
static int64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static struct slot *slot_of(pthread_mutex_t *mutex)
{
    for (size_t probe = 0; probe < SLOTS; probe++) {
        struct slot *slot = &slots[((uintptr_t)mutex / sizeof(void *) + probe) % SLOTS];
        pthread_mutex_t *owner = slot->mutex;
        if ((!owner && atomic_compare_exchange_strong(&slot->mutex, &owner, mutex)) ||
            owner == mutex)
            return slot;
    }
    abort();
}

static int begin_holding(pthread_mutex_t *mutex, const char *site, int status)
{
    struct slot *slot = slot_of(mutex);
    slot->site = slot->site ? slot->site : site;
    slot->taken++;
    slot->since = cpu_time();
    return status;
}

static void end_holding(pthread_mutex_t *mutex)
{
    struct slot *slot = slot_of(mutex);
    if (slot->since)
        slot->held += cpu_time() - slot->since;
    slot->since = 0;
}

int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    int status = NEXT(pthread_mutex_trylock)(mutex);
    return status ? status : begin_holding(mutex, __builtin_return_address(0), 0);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    int status = NEXT(pthread_mutex_trylock)(mutex);
    if (status == EBUSY) {
        status = NEXT(pthread_mutex_lock)(mutex);
        slot_of(mutex)->contended++;
    }
    return begin_holding(mutex, __builtin_return_address(0), status);
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    end_holding(mutex);
    return NEXT(pthread_mutex_unlock)(mutex);
}

int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    end_holding(mutex);
    return begin_holding(mutex, nullptr, NEXT(pthread_cond_wait)(cond, mutex));
}

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                           const struct timespec *abstime)
{
    end_holding(mutex);
    return begin_holding(mutex, nullptr, NEXT(pthread_cond_timedwait)(cond, mutex, abstime));
}

int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock_id,
                           const struct timespec *abstime)
{
    end_holding(mutex);
    return begin_holding(mutex, nullptr,
                         NEXT(pthread_cond_clockwait)(cond, mutex, clock_id, abstime));
}

/* What reading the clock adds to each time that a mutex is held. */
static int64_t clock_cost(void)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < CALIBRATIONS; i++) {
        int64_t start = cpu_time();
        int64_t cost = cpu_time() - start;
        least = cost < least ? cost : least;
    }
    return least;
}

__attribute__((destructor)) static void report(void)
{
    const char *path = getenv("LOCK_TIMES");
    if (!path || strcmp(program_invocation_short_name, "slabfs") != 0)
        return;
    FILE *file = fopen(path, "a");
    if (!file)
        abort();
    int64_t cost = clock_cost();
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        Dl_info object;
        if (slot->site && dladdr(slot->site, &object))
            (void)fprintf(file, "%s %tx %jd %jd %jd\n", object.dli_fname,
                          slot->site - 1 - (const char *)object.dli_fbase,
                          (intmax_t)(slot->held - cost * slot->taken), (intmax_t)slot->taken,
                          (intmax_t)slot->contended);
    }
    (void)fclose(file);
}
