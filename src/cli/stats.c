/* stats.c: slabfs stats, which lays a mount's statistics out for people. */
#include <jansson.h>
#include <stdio.h>

#include "cli/command.h"

static void print_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= KIB && unit + 1 < COUNT_OF(units); unit++)
        bytes /= KIB;
    printf("%10.*f %s", unit ? 1 : 0, bytes, units[unit]);
}

static void print_counters(const char *section, json_t *counters)
{
    printf("%s\n", section);
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach (counters, name, value) {
        printf("  %-18s", name);
        if (strcmp(section, "bytes") == 0 || strstr(name, "bytes") || strcmp(name, "limit") == 0)
            print_size(json_number_value(value));
        else
            printf("%10.0f", json_number_value(value));
        printf("\n");
    }
}

static void print_operations(json_t *operations)
{
    static const char *const columns[] = {"count",  "errors", "p50_us",
                                          "p90_us", "p99_us", "max_us"};
    printf("%-20s", "operations");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf("%10s", columns[i]);
    printf("\n");
    const char *name = nullptr;
    json_t *summary = nullptr;
    json_object_foreach (operations, name, summary) {
        printf("  %-18s", name);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            printf(" %9.0f", json_number_value(json_object_get(summary, columns[i])));
        printf("\n");
    }
}

static void print_heavy_hitters(const char *measure, json_t *hitters)
{
    printf("datasets that took most %s\n", measure);
    size_t index = 0;
    json_t *hitter = nullptr;
    json_array_foreach (hitters, index, hitter) {
        json_t *seconds = json_object_get(hitter, "seconds");
        if (seconds)
            printf("%10.3f s", json_number_value(seconds));
        else
            print_size(json_number_value(json_object_get(hitter, "peak_bytes")));
        printf("\t");
        const char *path = json_string_value(json_object_get(hitter, "path"));
        command_print_name(span_of(path ? path : ""), true);
        printf("\n");
    }
}

static void print_statistics(json_t *statistics)
{
    const char *name = nullptr;
    json_t *section = nullptr;
    json_object_foreach (statistics, name, section) {
        if (strcmp(name, "operations") == 0) {
            print_operations(section);
        } else if (strcmp(name, "heavy_hitters") == 0) {
            print_heavy_hitters("time", json_object_get(section, "time"));
            print_heavy_hitters("memory", json_object_get(section, "memory"));
        } else if (json_is_object(section)) {
            print_counters(name, section);
        }
    }
}

static int print_file(const char *mountpoint, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR
                   ? fail(ENOENT, "%s is not the mount point of a slabfs mount", mountpoint)
                   : fail_errno("%s", path);
    json_error_t error;
    json_t *statistics = json_loadf(file, 0, &error);
    (void)fclose(file);
    if (!statistics)
        return fail(EIO, "%s: %s", path, error.text);
    print_statistics(statistics);
    json_decref(statistics);
    return fflush(stdout) == 0 ? 0 : fail_errno("cannot write the statistics");
}

int command_stats(struct invocation *invocation)
{
    const char *mountpoint = invocation->operands[0];
    char *path = format_text("%s/.slabfs/stats.json", mountpoint);
    int status = path ? print_file(mountpoint, path) : -ENOMEM;
    free(path);
    return command_report(status);
}
