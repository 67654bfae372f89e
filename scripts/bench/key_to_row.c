/* key_to_row.c: key_to_row KEYS QUERIES ROWS times the key index alone.
 *
 * KEYS and QUERIES have a key on each line. It prints the seconds, and writes the row of each query
 * to ROWS as an int64, which is -1 for an unknown key. */
#include <stdio.h>

#include "array/basic.h"
#include "array/cache.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "table/keys.h"

static int read_lines(const char *path, struct arena *arena, struct buffer *lines)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return fail_errno("cannot open %s", path);
    char line[256];
    while (fgets(line, sizeof line, file)) {
        size_t size = strcspn(line, "\n");
        struct span key = {arena_copy(arena, line, size), size};
        lines->failed |= !key.data;
        buffer_append(lines, &key, sizeof key);
    }
    (void)fclose(file);
    return buffer_status(lines);
}

static int write_rows(const char *path, const uint64_t *rows, size_t count)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return fail_errno("cannot open %s", path);
    bool is_written = fwrite(rows, sizeof *rows, count, file) == count;
    return fclose(file) == 0 && is_written ? 0 : fail_errno("cannot write %s", path);
}

/* Its memory goes with the process. */
static int measure(char **paths)
{
    static struct arena arena;
    static struct buffer known, queries;
    struct array *array;
    struct keys *keys;
    TRY(read_lines(paths[0], &arena, &known));
    TRY(read_lines(paths[1], &arena, &queries));
    uint64_t known_count = known.size / sizeof(struct span);
    TRY(array_in_memory(dtype_string(), 1, &known_count, known.data, nullptr, &array));
    TRY(keys_from_array(array, &keys));
    size_t count = queries.size / sizeof(struct span);
    uint64_t *rows = arena_allocate(&arena, count * sizeof *rows);
    if (!rows)
        return -ENOMEM;

    int64_t start = clock_now();
    TRY(keys_find(keys, (const struct span *)queries.data, count, rows));
    printf("%.9f\n", (double)(clock_now() - start) / SECOND);
    return write_rows(paths[2], rows, count);
}

int main(int count, char **arguments)
{
    cache_configure(256 * MIB);
    int status = count == 4 ? measure(arguments + 1) : fail(EINVAL, "give KEYS QUERIES ROWS");
    if (status < 0)
        (void)fprintf(stderr, "key_to_row: %s\n", error_text());
    return status < 0;
}
