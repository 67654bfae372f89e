/* channel.c: the shared memory in which the daemon and one worker take turns to pass messages. */
#include "hdf5/channel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/threads.h"
#include "hdf5/protocol.h"

#define SPIN_TIME (150 * MICROSECOND)
#define WATCH_INTERVAL (10 * MILLISECOND)

enum {
    MOST_FAILED_SPINS = 6
};

static int map_memory(struct channel *channel, int descriptor, enum side side)
{
    void *memory =
        mmap(nullptr, sizeof *channel->memory, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return fail_errno("cannot map the memory shared with slabfs-hdf5");
    *channel = (struct channel){.memory = memory, .side = side, .may_spin = threads_count() > 1};
    return 0;
}

int channel_create(struct channel *channel, int socket)
{
    int descriptor = memfd_create("slabfs-hdf5", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return fail_errno("cannot make memory to share with slabfs-hdf5");
    int status = 0;
    /* Sealed, so that nothing the worker does can raise SIGBUS here. */
    if (ftruncate(descriptor, sizeof *channel->memory) < 0 ||
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
        status = fail_errno("cannot size the memory shared with slabfs-hdf5%s",
                            errno == EFBIG ? ", which needs 1 MiB of ulimit -f" : "");
    if (status == 0)
        status = channel_send_descriptor(socket, descriptor);
    if (status == 0)
        status = map_memory(channel, descriptor, SIDE_DAEMON);
    close(descriptor);
    return status;
}

int channel_accept(struct channel *channel, int socket)
{
    int descriptor = channel_receive_descriptor(socket);
    TRY(descriptor);
    int status = map_memory(channel, descriptor, SIDE_WORKER);
    close(descriptor);
    return status;
}

void channel_close(struct channel *channel)
{
    munmap(channel->memory, sizeof *channel->memory);
    channel->memory = nullptr;
}

static bool has_turn(const struct channel *channel)
{
    return atomic_load(&channel->memory->turn) == channel->side;
}

/* Waking a sleeping core costs more than most requests do. Spinning pays only while the other side
 * has a core and answers soon, so each failure in a row doubles the time until the next try. */
static bool spin_for_turn(struct channel *channel)
{
    if (!channel->may_spin)
        return false;
    if (channel->waits_until_spin > 0) {
        channel->waits_until_spin--;
        return false;
    }
    int64_t start = clock_now();
    while (!has_turn(channel) && clock_now() - start < SPIN_TIME)
        sched_yield();
    bool has_paid = clock_now() - start < SPIN_TIME;
    channel->failed_spins = has_paid ? 0 : MIN(channel->failed_spins + 1, MOST_FAILED_SPINS);
    channel->waits_until_spin = (1U << channel->failed_spins) / 2;
    return has_turn(channel);
}

static int await_turn(struct channel *channel)
{
    if (has_turn(channel) || spin_for_turn(channel))
        return 0;
    struct channel_memory *memory = channel->memory;
    struct timespec interval = clock_timespec(WATCH_INTERVAL);
    int status = 0;
    atomic_store(&memory->is_asleep[channel->side], true);
    for (unsigned turn; status == 0 && (turn = atomic_load(&memory->turn)) != channel->side;) {
        syscall(SYS_futex, &memory->turn, FUTEX_WAIT, turn, channel->watch ? &interval : nullptr);
        if (channel->watch && !has_turn(channel))
            status = channel->watch(channel);
    }
    atomic_store(&memory->is_asleep[channel->side], false);
    return has_turn(channel) ? 0 : status;
}

static void pass_turn(struct channel *channel)
{
    enum side other = channel->side == SIDE_DAEMON ? SIDE_WORKER : SIDE_DAEMON;
    atomic_store(&channel->memory->turn, other);
    if (atomic_load(&channel->memory->is_asleep[other]))
        syscall(SYS_futex, &channel->memory->turn, FUTEX_WAKE, 1);
}

int channel_send(struct channel *channel, struct span message)
{
    atomic_store(&channel->memory->message_size, message.size);
    for (size_t sent = 0;;) {
        size_t piece = MIN(message.size - sent, CHANNEL_WINDOW);
        memcpy(channel->memory->window, message.data + sent, piece);
        pass_turn(channel);
        sent += piece;
        if (sent == message.size)
            return 0;
        TRY(await_turn(channel));
    }
}

int channel_receive(struct channel *channel, struct buffer *message)
{
    TRY(await_turn(channel));
    uint64_t left = atomic_load(&channel->memory->message_size);
    if (left > MAX_MESSAGE_SIZE)
        return wire_malformed();
    if (!buffer_reserve(message, left))
        return buffer_status(message);
    for (;;) {
        size_t piece = MIN(left, CHANNEL_WINDOW);
        buffer_append(message, channel->memory->window, piece);
        left -= piece;
        if (left == 0)
            return 0;
        pass_turn(channel);
        TRY(await_turn(channel));
    }
}

/* One byte, with room for one descriptor beside it. */
struct parcel {
    struct msghdr header;
    struct iovec contents;
    char byte;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_prepare(struct parcel *parcel)
{
    memset(parcel, 0, sizeof *parcel);
    parcel->contents = (struct iovec){&parcel->byte, 1};
    parcel->header.msg_iov = &parcel->contents;
    parcel->header.msg_iovlen = 1;
    parcel->header.msg_control = parcel->control;
    parcel->header.msg_controllen = sizeof parcel->control;
}

int channel_send_descriptor(int socket, int descriptor)
{
    struct parcel parcel;
    parcel_prepare(&parcel);
    struct cmsghdr *control = (struct cmsghdr *)parcel.control;
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    control->cmsg_len = CMSG_LEN(sizeof descriptor);
    memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    /* A worker that is gone is noticed, with its cause, when its answer is awaited. */
    if (sendmsg(socket, &parcel.header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 && errno != EPIPE &&
        errno != ECONNRESET)
        return fail_errno("cannot pass a descriptor to slabfs-hdf5");
    return 0;
}

int channel_receive_descriptor(int socket)
{
    struct parcel parcel;
    parcel_prepare(&parcel);
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC)) < 0)
        return fail_errno("cannot receive a descriptor");
    struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
    if (!control || control->cmsg_len != CMSG_LEN(sizeof(int)))
        return fail(EMFILE, "no descriptor arrived");
    int descriptor;
    memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
    return descriptor;
}
