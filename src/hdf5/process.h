/* process.h: starts slabfs-hdf5, the one program that links libhdf5. */
#pragma once

#include <sys/types.h>

struct process {
    pid_t pid;    /* 0 unless it runs */
    int socket;   /* a stream; the other end is its standard input */
    int lifeline; /* it is killed when this closes, and so never outlives us */
};

/* Finds the program and holds on to it, so that an upgrade under a live mount cannot mix versions.
 * process_start does this too. */
int process_prepare(void);

/* Starts `slabfs-hdf5 MODE`, with no descriptor of any source or mount. The mode "write" runs
 * writer_main. */
int process_start(const char *mode, struct process *out);

/* Closes the socket, kills the process if it does not exit by itself soon, and reaps it. */
void process_finish(struct process *process);
