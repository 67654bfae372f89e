#include "mount/server.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/home_core.h"
#include "base/log.h"
#include "base/threads.h"

#define POLL_FOR (60 * MICROSECOND)
#define LONGEST_LONE_YIELD (2 * MICROSECOND)
#define REST_FROM_POLLING (300 * MICROSECOND)
#define LONG_REQUEST (200 * MICROSECOND)
#define SLOW_REQUEST (2 * MILLISECOND)

enum {
    MOST_THREADS = 256,
    LONG_YIELDS_BY_CHANCE = 3,
    OPCODE_STATX = 52 /* newer than some kernel headers */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t deputy_woken, spare_woken;
    struct fuse_session *session;
    int ended;
    pthread_t threads[MOST_THREADS];
    unsigned thread_count, spare_count;
    bool has_receiver, has_deputy, is_deputy_asleep, is_stopping;
    uint64_t term;      /* changes with the receiver */
    int64_t busy_since; /* of the receiver; 0 while it waits for a request */
    bool has_been_busy; /* since the deputy last looked */
    bool was_long;      /* the latest request that ended */
    uint32_t last_caller;
} server = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .deputy_woken = PTHREAD_COND_INITIALIZER,
            .spare_woken = PTHREAD_COND_INITIALIZER};

static void *serve(void *unused);

/* Called with the lock held. */
static int add_thread(void)
{
    if (server.thread_count == MOST_THREADS || server.is_stopping)
        return 0;
    TRY(threads_spawn(&server.threads[server.thread_count], serve, nullptr));
    server.thread_count++;
    server.spare_count++;
    return 0;
}

/* Called with the lock held. Returns once the receiver's place is free or should be taken. */
static void deputise(void)
{
    while (server.has_receiver && !server.is_stopping) {
        if (server.busy_since && clock_now() - server.busy_since >= SLOW_REQUEST)
            return;
        server.is_deputy_asleep = !server.busy_since && !server.has_been_busy;
        server.has_been_busy = false;
        if (server.is_deputy_asleep)
            pthread_cond_wait(&server.deputy_woken, &server.lock);
        else
            clock_wait(&server.deputy_woken, &server.lock, SLOW_REQUEST);
        server.is_deputy_asleep = false;
    }
}

/* Called by a spare thread with the lock held. Returns its term as the receiver, or 0 to stop. */
static uint64_t become_receiver(void)
{
    while (server.has_receiver && server.has_deputy && !server.is_stopping)
        pthread_cond_wait(&server.spare_woken, &server.lock);
    if (server.has_receiver) {
        server.has_deputy = true;
        deputise();
        server.has_deputy = false;
    }
    server.has_receiver = true;
    server.busy_since = 0;
    /* Without a thread to spare, requests wait for one of the others to finish. */
    if (--server.spare_count == 0)
        (void)add_thread();
    else if (!server.has_deputy)
        pthread_cond_signal(&server.spare_woken);
    return server.is_stopping ? 0 : ++server.term;
}

/* Yields the core, and returns false if it is time to sleep instead. Polling must not take a core
 * from decoding. Nor does it pay on a core that another thread wants, most likely the caller. */
static bool keep_polling(int64_t since)
{
    static thread_local int64_t rests_until;
    static thread_local uint64_t long_yields; /* in a row */
    int64_t now = clock_now();
    if (threads_count() == 1 || !threads_are_idle() || now - since >= POLL_FOR || now < rests_until)
        return false;
    sched_yield();
    int64_t resumed = clock_now();
    long_yields = resumed - now > LONGEST_LONE_YIELD ? long_yields + 1 : 0;
    if (long_yields > LONG_YIELDS_BY_CHANCE)
        rests_until = resumed + REST_FROM_POLLING;
    return true;
}

/* False when the session has ended. */
static bool receive(struct fuse_buf *buffer)
{
    int64_t since = clock_now();
    for (;;) {
        int size = fuse_session_receive_buf(server.session, buffer);
        if (size > 0)
            return true;
        if (size != -EAGAIN && size != -EINTR && size != -ENOMEM)
            return false;
        if (keep_polling(since))
            continue;
        struct pollfd watched[] = {{fuse_session_fd(server.session), POLLIN, 0},
                                   {server.ended, POLLIN, 0}};
        /* It leaves the home core before it sleeps for long. */
        int timeout = threads_are_feeding() ? LONGEST_PAUSE_IN_FEEDING / MILLISECOND : -1;
        if (timeout < 0)
            home_core_keep(false);
        if (poll(watched, COUNT_OF(watched), timeout) > 0 && watched[1].revents)
            return false;
    }
}

static void note_request(const struct fuse_in_header *header)
{
    pthread_mutex_lock(&server.lock);
    bool is_another_caller = header->pid && header->pid != server.last_caller;
    if (header->pid)
        server.last_caller = header->pid;
    server.busy_since = clock_now();
    server.has_been_busy = true;
    /* On two cores the readers need the other one, unless they are only waiting for us. */
    bool is_worth_sharing = threads_count() > 2 || !threads_are_idle() || server.was_long;
    if (is_another_caller && header->opcode == FUSE_READ && is_worth_sharing)
        server.has_receiver = false;
    bool wakes_deputy = server.is_deputy_asleep || !server.has_receiver;
    bool stays_receiver = server.has_receiver;
    server.is_deputy_asleep = false;
    pthread_mutex_unlock(&server.lock);
    if (wakes_deputy)
        pthread_cond_signal(&server.deputy_woken);
    home_core_keep(stays_receiver && threads_are_feeding());
}

static void process(const struct fuse_buf *buffer)
{
    const struct fuse_in_header *header = buffer->mem;
    note_request(header);
    if (header->opcode != OPCODE_STATX) {
        fuse_session_process_buf(server.session, buffer);
        return;
    }
    /* A libfuse 3.18 that was built without statx drops the request, and stat(1) would hang. After
     * this refusal the kernel uses getattr. */
    struct fuse_out_header refusal = {sizeof refusal, -ENOSYS, header->unique};
    if (write(fuse_session_fd(server.session), &refusal, sizeof refusal) < 0)
        log_line("cannot answer a statx request");
}

static void *serve(void *unused)
{
    struct fuse_buf buffer = {};
    pthread_mutex_lock(&server.lock);
    for (uint64_t term = become_receiver(); term && !server.is_stopping;) {
        pthread_mutex_unlock(&server.lock);
        bool has_request = receive(&buffer);
        int64_t received = clock_now();
        if (has_request)
            process(&buffer);
        pthread_mutex_lock(&server.lock);
        if (!has_request)
            break;
        server.was_long = clock_now() - received > LONG_REQUEST;
        if (server.has_receiver && server.term == term) {
            server.busy_since = 0;
        } else {
            home_core_keep(false);
            server.spare_count++;
            term = become_receiver();
        }
    }
    pthread_mutex_unlock(&server.lock);
    eventfd_write(server.ended, 1);
    free(buffer.mem);
    return unused;
}

int server_start(struct fuse_session *session, int ended)
{
    int device = fuse_session_fd(session);
    if (fcntl(device, F_SETFL, fcntl(device, F_GETFL) | O_NONBLOCK) < 0)
        return fail_errno("/dev/fuse");
    pthread_mutex_lock(&server.lock);
    server.session = session;
    server.ended = ended;
    int status = add_thread();
    pthread_mutex_unlock(&server.lock);
    return status;
}

void server_stop(void)
{
    pthread_mutex_lock(&server.lock);
    server.is_stopping = true;
    pthread_cond_broadcast(&server.deputy_woken);
    pthread_cond_broadcast(&server.spare_woken);
    pthread_mutex_unlock(&server.lock);
    if (server.thread_count > 0)
        eventfd_write(server.ended, 1);
    for (unsigned i = 0; i < server.thread_count; i++)
        pthread_join(server.threads[i], nullptr);
}
