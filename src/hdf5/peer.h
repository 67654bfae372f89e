/* peer.h: the daemon's end of one worker process, for one thread at a time. */
#pragma once

#include "hdf5/channel.h"
#include "hdf5/process.h"

/* Why a worker gave no answer. */
enum loss {
    LOSS_NONE,
    LOSS_BY_US,     /* the request was cancelled, or we ran out of memory */
    LOSS_BY_OTHERS, /* it was killed or stopped */
    LOSS_BY_FILE    /* it crashed or spun */
};

/* Start from {}. */
struct peer {
    struct channel channel;
    struct process process;
    enum loss loss;
    uint64_t opened, closed, bytes_read; /* as last added to the statistics */

    /* Of the request in hand. Times are 0 until they are known. */
    uint64_t steps;
    int64_t stalled_since, processor_time_then, cancelled_since;
};

int peer_start(struct peer *peer);

/* After a failure the process must be abandoned. */
int peer_exchange(struct peer *peer, struct span request, struct buffer *reply);

/* For a process that has been asked to exit. */
void peer_finish(struct peer *peer);
/* For any other. Sets `loss`. */
void peer_abandon(struct peer *peer);
