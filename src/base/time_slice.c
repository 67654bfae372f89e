#include "base/time_slice.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define SHORTEST_SLICE (100 * MICROSECOND)

/* The kernel's sched_attr, whose header clashes with glibc's. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

void time_slice_shorten(void)
{
    struct scheduling attributes = {0};
    /* A policy or a priority that the user chose must pass to the threads that this one starts. */
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) < 0 ||
        attributes.policy != SCHED_NORMAL || attributes.nice < 0)
        return;
    attributes.flags = SCHED_FLAG_RESET_ON_FORK;
    attributes.runtime = SHORTEST_SLICE;
    (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}
