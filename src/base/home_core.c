#include "base/home_core.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/memory.h"

#define LONGEST_ANSWERING (500 * MICROSECOND)
#define LONGEST_REST SECOND

enum {
    REST_FOR_EACH_LOSS = 100 /* so that other programs win little time this way */
};

/* Where the process first happened to be, so that several mounts do not all take the same. */
static atomic_int home = -1;

static thread_local bool is_kept;
static thread_local cpu_set_t allowed; /* before it was kept */

static bool confine(void)
{
    int none = -1;
    atomic_compare_exchange_strong(&home, &none, sched_getcpu());
    int core = home;
    if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) < 0 ||
        CPU_COUNT(&allowed) != 2 || !CPU_ISSET(core, &allowed))
        return false;
    cpu_set_t only = {};
    CPU_SET(core, &only);
    return sched_setaffinity(0, sizeof only, &only) == 0;
}

/* Unless taskset has given the thread other cores meanwhile. */
static void release(void)
{
    cpu_set_t now;
    if (sched_getaffinity(0, sizeof now, &now) == 0 && CPU_COUNT(&now) == 1 &&
        CPU_ISSET(home, &now))
        (void)sched_setaffinity(0, sizeof allowed, &allowed);
}

void home_core_keep(bool is_wanted)
{
    static thread_local bool was_wanted;
    if (is_wanted == was_wanted)
        return;
    was_wanted = is_wanted;
    if (is_kept)
        release();
    is_kept = is_wanted && confine();
}

void home_core_give_way(void)
{
    static thread_local int64_t rests_until;
    int64_t start = clock_now();
    if (!is_kept || start < rests_until)
        return;
    sched_yield();
    int64_t away = clock_now() - start;
    if (away > LONGEST_ANSWERING)
        rests_until = start + MIN(REST_FOR_EACH_LOSS * away, LONGEST_REST);
}
