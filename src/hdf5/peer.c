/* peer.c: the daemon's end of one worker process, and the watch for its death or its hanging. */
#include "hdf5/peer.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/stats.h"
#include "base/work.h"
#include "hdf5/protocol.h"

/* How long a worker may go without a step. Spinning is measured in its own processor time, so that
 * neither a busy machine nor a slow disk is taken for it. */
#define SPINNING_PATIENCE (4 * SECOND)
#define STOPPED_PATIENCE (2 * SECOND)
#define BLOCKED_PATIENCE (120 * SECOND)
#define PATIENCE_PER_MIB (250 * MILLISECOND) /* of its heaviest step; bzip2 needs a fifth */
/* Most requests end sooner than a new worker starts. */
#define CANCELLED_PATIENCE (200 * MILLISECOND)

static int64_t processor_time(pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) < 0)
        return 0;
    return clock_nanoseconds(time);
}

static int lose(struct peer *peer, enum loss loss, int status)
{
    peer->loss = loss;
    return status;
}

static int explain_death(struct peer *peer, const siginfo_t *end)
{
    if (end->si_code == CLD_EXITED)
        return lose(peer, LOSS_BY_FILE,
                    fail(EIO, "slabfs-hdf5 ended with status %d while reading it", end->si_status));
    if (end->si_status == SIGKILL || end->si_status == SIGTERM || end->si_pid == 0)
        return lose(peer, LOSS_BY_OTHERS, fail(EAGAIN, "slabfs-hdf5 was killed while reading it"));
    return lose(
        peer, LOSS_BY_FILE,
        fail(EIO, "it crashes libhdf5 (signal %d), so it is probably damaged", end->si_status));
}

static int check_progress(struct peer *peer, bool is_stopped, int64_t now)
{
    const struct channel_memory *memory = peer->channel.memory;
    uint64_t steps = atomic_load(&memory->steps);
    if (steps != peer->steps || peer->stalled_since == 0) {
        peer->steps = steps;
        peer->stalled_since = now;
        peer->processor_time_then = processor_time(peer->process.pid);
        return 0;
    }
    uint64_t heaviest = atomic_load(&memory->heaviest_step);
    int64_t extra = (int64_t)(MIN(heaviest, MAX_CHUNK_SIZE) / MIB) * PATIENCE_PER_MIB;
    if (processor_time(peer->process.pid) - peer->processor_time_then > SPINNING_PATIENCE + extra)
        return lose(peer, LOSS_BY_FILE,
                    fail(EIO, "it makes libhdf5 loop without end, so it is probably damaged"));
    if (now - peer->stalled_since > (is_stopped ? STOPPED_PATIENCE : BLOCKED_PATIENCE + extra))
        return lose(peer, LOSS_BY_OTHERS,
                    fail(EAGAIN, "slabfs-hdf5 stopped answering while reading it"));
    return 0;
}

static int watch(struct channel *channel)
{
    struct peer *peer = CONTAINER_OF(channel, struct peer, channel);
    siginfo_t change = {};
    bool is_gone =
        waitid(P_PID, (id_t)peer->process.pid, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) < 0;
    bool is_stopped = change.si_pid != 0 && change.si_code == CLD_STOPPED;
    if (is_gone || (change.si_pid != 0 && !is_stopped))
        return explain_death(peer, &change);
    int64_t now = clock_now();
    int status = work_check();
    if (status < 0 && peer->cancelled_since == 0)
        peer->cancelled_since = now;
    if (status < 0 && now - peer->cancelled_since > CANCELLED_PATIENCE)
        return status;
    return check_progress(peer, is_stopped, now);
}

int peer_start(struct peer *peer)
{
    struct peer started = {};
    TRY(process_start("read", &started.process));
    int status = channel_create(&started.channel, started.process.socket);
    if (status < 0) {
        process_finish(&started.process);
        return status;
    }
    started.channel.watch = watch;
    *peer = started;
    stats_add(COUNT_WORKERS_RUNNING, 1);
    stats_add(COUNT_WORKERS_STARTED, 1);
    return 0;
}

static void count_handles(struct peer *peer, uint64_t opened, uint64_t closed)
{
    stats_add(COUNT_OPENED, (int64_t)(opened - peer->opened));
    stats_add(COUNT_CLOSED, (int64_t)(closed - peer->closed));
    stats_add(COUNT_OPEN_OBJECTS, (int64_t)(opened - peer->opened - (closed - peer->closed)));
    peer->opened = opened;
    peer->closed = closed;
}

void peer_finish(struct peer *peer)
{
    process_finish(&peer->process);
    channel_close(&peer->channel);
    count_handles(peer, peer->opened, peer->opened);
    stats_add(COUNT_WORKERS_RUNNING, -1);
}

void peer_abandon(struct peer *peer)
{
    if (peer->loss == LOSS_NONE)
        peer->loss = LOSS_BY_US;
    kill(peer->process.pid, SIGKILL);
    peer_finish(peer);
    stats_add(COUNT_WORKERS_REPLACED, 1);
}

int peer_exchange(struct peer *peer, struct span request, struct buffer *reply)
{
    peer->stalled_since = peer->cancelled_since = 0;
    stats_add(COUNT_WORKER_REQUESTS, 1);
    TRY(channel_send(&peer->channel, request));
    TRY(channel_receive(&peer->channel, reply));
    const struct channel_memory *memory = peer->channel.memory;
    count_handles(peer, atomic_load(&memory->opened), atomic_load(&memory->closed));
    uint64_t bytes_read = atomic_load(&memory->bytes_read);
    stats_add(COUNT_BYTES_READ_FROM_SOURCE, (int64_t)(bytes_read - peer->bytes_read));
    peer->bytes_read = bytes_read;
    return 0;
}
