#include "base/stats.h"

/* Latencies fall into eight buckets for each power of two. */
enum {
    FINE_BITS = 3,
    BUCKETS = 64 << FINE_BITS
};

/* A cache line each, so that threads counting different things do not meet. */
static struct {
    alignas(64) atomic_int_fast64_t value;
} counters[COUNTER_KINDS];

static struct {
    atomic_uint_fast64_t errors;
    atomic_int_fast64_t longest;
    atomic_uint_fast64_t buckets[BUCKETS];
} operations[OPERATION_KINDS];

void stats_add(enum counter counter, int64_t amount)
{
    atomic_fetch_add_explicit(&counters[counter].value, amount, memory_order_relaxed);
}

void stats_set(enum counter counter, int64_t value)
{
    atomic_store_explicit(&counters[counter].value, value, memory_order_relaxed);
}

int64_t stats_get(enum counter counter)
{
    return counters[counter].value;
}

static size_t bucket_of(int64_t nanoseconds)
{
    uint64_t value = (uint64_t)MAX(nanoseconds, 1 << FINE_BITS);
    unsigned shift = 63 - FINE_BITS - (unsigned)__builtin_clzll(value);
    return ((size_t)shift << FINE_BITS) + (value >> shift) - (1 << FINE_BITS);
}

static int64_t bucket_end(size_t bucket)
{
    int64_t leading = (int64_t)(bucket % (1 << FINE_BITS)) + (1 << FINE_BITS);
    return (leading + 1) << (bucket >> FINE_BITS);
}

void stats_record(enum operation operation, int64_t nanoseconds, bool failed)
{
    operations[operation].buckets[bucket_of(nanoseconds)]++;
    if (failed)
        operations[operation].errors++;
    raise_to(&operations[operation].longest, nanoseconds);
}

static int64_t percentile(enum operation operation, const struct operation_summary *summary,
                          unsigned percent)
{
    uint64_t wanted = divide_up(summary->count * percent, 100);
    uint64_t seen = 0;
    for (size_t i = 0; wanted > 0 && i < BUCKETS; i++)
        if ((seen += operations[operation].buckets[i]) >= wanted)
            return MIN(bucket_end(i), summary->longest);
    return 0;
}

struct operation_summary stats_summarise(enum operation operation)
{
    static const char *const names[OPERATION_KINDS] = {"lookup",  "getattr",  "read",
                                                       "readdir", "readlink", "xattr"};
    struct operation_summary summary = {.name = names[operation],
                                        .errors = operations[operation].errors,
                                        .longest = operations[operation].longest};
    for (size_t i = 0; i < BUCKETS; i++)
        summary.count += operations[operation].buckets[i];
    summary.median = percentile(operation, &summary, 50);
    summary.p90 = percentile(operation, &summary, 90);
    summary.p99 = percentile(operation, &summary, 99);
    return summary;
}
