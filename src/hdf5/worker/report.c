/* report.c: what the worker tells the daemon while it works, and the cap on its memory. */
#include "hdf5/worker/report.h"

#include <sys/resource.h>

#include "hdf5/protocol.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_SHADOW_MEMORY true
#else
#define HAS_SHADOW_MEMORY false
#endif

#define USUAL_MEMORY (3 * GIB)
#define SMALLEST_READ_COST (4 * KIB)

enum {
    COPIES_OF_HEAVY_STEP = 3,
    REREADS_OF_FILE = 16
};

static struct channel_memory *shared;
static uint64_t reads_left; /* in bytes */
static uint64_t memory_cap;

/* Only this process writes the counters, so they need no atomic addition. */
static void add(_Atomic uint64_t *counter, uint64_t amount)
{
    uint64_t sum = atomic_load_explicit(counter, memory_order_relaxed) + amount;
    atomic_store_explicit(counter, sum, memory_order_relaxed);
}

static void raise_memory_cap(uint64_t size)
{
    struct rlimit limit;
    if (HAS_SHADOW_MEMORY || size <= memory_cap || getrlimit(RLIMIT_DATA, &limit) < 0)
        return;
    memory_cap = size;
    limit.rlim_cur = MIN(size, limit.rlim_max);
    setrlimit(RLIMIT_DATA, &limit);
}

void report_start(struct channel_memory *memory)
{
    shared = memory;
    raise_memory_cap(USUAL_MEMORY);
}

void report_begin(uint64_t file_size)
{
    reads_left = MIN(file_size, UINT64_MAX / 2 / REREADS_OF_FILE) * REREADS_OF_FILE + GIB;
    atomic_store_explicit(&shared->heaviest_step, 0, memory_order_relaxed);
    report_step();
}

void report_step(void)
{
    add(&shared->steps, 1);
}

static void note_weight(uint64_t size)
{
    if (size > atomic_load_explicit(&shared->heaviest_step, memory_order_relaxed))
        atomic_store_explicit(&shared->heaviest_step, size, memory_order_relaxed);
}

void report_read(size_t size)
{
    add(&shared->bytes_read, size);
    note_weight(size);
    reads_left -= MIN(reads_left, MAX(size, SMALLEST_READ_COST));
    if (reads_left > 0)
        report_step();
}

void report_heavy_step(uint64_t size)
{
    note_weight(size);
    if (size > USUAL_MEMORY / 16)
        raise_memory_cap(USUAL_MEMORY + COPIES_OF_HEAVY_STEP * MIN(size, MAX_CHUNK_SIZE));
}

void report_opened(void)
{
    add(&shared->opened, 1);
}

void report_closed(void)
{
    add(&shared->closed, 1);
}
