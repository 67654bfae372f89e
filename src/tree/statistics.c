/* statistics.c: the counters, latencies and heavy hitters as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stats.h"
#include "base/tally.h"
#include "tree/documents.h"
#include "view/escape.h"

enum {
    HEAVY_HITTERS = 10
};

/* Counters of one section stand together. */
static const struct {
    const char *section, *name;
    enum counter counter;
} counters[] = {
    {"handles", "open_files", COUNT_OPEN_FILES},
    {"handles", "open_objects", COUNT_OPEN_OBJECTS},
    {"handles", "opened", COUNT_OPENED},
    {"handles", "closed", COUNT_CLOSED},
    {"cache", "bytes", COUNT_CACHE_BYTES},
    {"cache", "peak_bytes", COUNT_CACHE_PEAK_BYTES},
    {"cache", "limit", COUNT_CACHE_LIMIT},
    {"cache", "hits", COUNT_CACHE_HITS},
    {"cache", "misses", COUNT_CACHE_MISSES},
    {"cache", "chunks_decoded", COUNT_CHUNKS_DECODED},
    {"bytes", "served", COUNT_BYTES_SERVED},
    {"bytes", "decoded", COUNT_BYTES_DECODED},
    {"bytes", "read_from_source", COUNT_BYTES_READ_FROM_SOURCE},
    {"workers", "running", COUNT_WORKERS_RUNNING},
    {"workers", "started", COUNT_WORKERS_STARTED},
    {"workers", "replaced", COUNT_WORKERS_REPLACED},
    {"workers", "requests", COUNT_WORKER_REQUESTS},
    {"memory", "nodes", COUNT_NODES},
    {"memory", "index_bytes", COUNT_INDEX_BYTES},
    {"memory", "search_bytes", COUNT_SEARCH_BYTES},
};

/* Leaves the last section open. */
static void append_counters(struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        if (i > 0 && strcmp(counters[i].section, counters[i - 1].section) == 0)
            buffer_append_text(out, ",\n");
        else
            buffer_printf(out, "%s  \"%s\": {\n", i ? "\n  },\n" : "", counters[i].section);
        buffer_printf(out, "    \"%s\": %" PRId64, counters[i].name,
                      stats_get(counters[i].counter));
    }
}

/* A line of /proc/self/status, in bytes; null where that cannot be read. */
static void append_memory(struct buffer *out, const char *name, const char *label)
{
    char line[128];
    bool found = false;
    FILE *file = fopen("/proc/self/status", "re");
    while (file && !found && fgets(line, sizeof line, file))
        found = span_starts_with(span_of(line), label);
    if (file)
        (void)fclose(file);
    buffer_printf(out, ",\n    \"%s\": ", name);
    if (found)
        buffer_printf(out, "%llu", strtoull(line + strlen(label), nullptr, 10) * KIB);
    else
        buffer_append_text(out, "null");
}

static void append_microseconds(struct buffer *out, const char *name, int64_t nanoseconds)
{
    buffer_printf(out, ", \"%s_us\": %" PRId64 ".%" PRId64, name, nanoseconds / MICROSECOND,
                  nanoseconds % MICROSECOND / 100);
}

static void append_operations(struct buffer *out)
{
    for (enum operation operation = 0; operation < OPERATION_KINDS; operation++) {
        struct operation_summary summary = stats_summarise(operation);
        buffer_printf(out, "%s\n    \"%s\": {\"count\": %" PRIu64 ", \"errors\": %" PRIu64,
                      operation ? "," : "", summary.name, summary.count, summary.errors);
        append_microseconds(out, "p50", summary.median);
        append_microseconds(out, "p90", summary.p90);
        append_microseconds(out, "p99", summary.p99);
        append_microseconds(out, "max", summary.longest);
        buffer_append_byte(out, '}');
    }
}

static void append_heavy_hitters(struct buffer *out, enum tally_measure measure)
{
    struct arena paths = {};
    struct heavy_hitter hitters[HEAVY_HITTERS];
    size_t count = tally_heaviest(measure, hitters, COUNT_OF(hitters), &paths);
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < count; i++) {
        int64_t amount = hitters[i].amount;
        buffer_printf(out, "%s\n      {\"path\": ", i ? "," : "");
        escape_append_json(out, span_of(hitters[i].path));
        if (measure == TALLY_TIME)
            buffer_printf(out, ", \"seconds\": %" PRId64 ".%06" PRId64 "}", amount / SECOND,
                          amount % SECOND / MICROSECOND);
        else
            buffer_printf(out, ", \"peak_bytes\": %" PRId64 "}", amount);
    }
    buffer_append_text(out, count ? "\n    ]" : "]");
    arena_free(&paths);
}

void statistics_write(struct buffer *out)
{
    buffer_append_text(out, "{\n");
    append_counters(out);
    append_memory(out, "resident_bytes", "VmRSS:");
    append_memory(out, "peak_bytes", "VmHWM:");
    buffer_append_text(out, "\n  },\n  \"operations\": {");
    append_operations(out);
    buffer_append_text(out, "\n  },\n  \"heavy_hitters\": {\n    \"time\": ");
    append_heavy_hitters(out, TALLY_TIME);
    buffer_append_text(out, ",\n    \"memory\": ");
    append_heavy_hitters(out, TALLY_PEAK_MEMORY);
    buffer_printf(out, "\n  },\n  \"pid\": %d\n}\n", (int)getpid());
}
