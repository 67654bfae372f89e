/* cached_index_fuzz.c: whatever is written over a cached index, the table stays the same.
 *
 * The input is an offset of four bytes, and what to write there. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>

#include "formats/format.h"
#include "tests/fuzz/table_harness.h"

enum {
    ROWS = 1100 /* more than a block of places */
};

static char directory[] = "/tmp/slabfs-fuzz-XXXXXX";
static char *source, *entries;

static void clean_up(void)
{
    glob_t found;
    if (glob(entries, 0, nullptr, &found) == 0)
        unlink(found.gl_pathv[0]);
    globfree(&found);
    *strrchr(entries, '/') = '\0';
    rmdir(entries);
    unlink(source);
    rmdir(directory);
}

static void check_table(void)
{
    struct settings settings = {};
    struct file *file;
    struct object *group;
    require(file_open(&settings, source, &file) == 0);
    require(formats_open(file, file, "table", nullptr, nullptr, &group) == 0);
    struct table *table = table_of_group(group);
    require(table->rows == ROWS);
    for (int row = 0; row < ROWS; row += 61) {
        char key[16];
        uint64_t found;
        double value;
        snprintf(key, sizeof key, "key%d", row);
        require(table_query_vector(table, span_of(key), &found, &value) == 0);
        require(found == (uint64_t)row && value == row + 0.5);
    }
    object_unref(group);
    file_unref(file);
}

static void set_up(void)
{
    require(mkdtemp(directory) && setenv("XDG_CACHE_HOME", directory, 1) == 0);
    source = format_text("%s/table", directory);
    entries = format_text("%s/slabfs/*", directory);
    FILE *stream = fopen(source, "w");
    require(stream && atexit(clean_up) == 0);
    for (int row = 0; row < ROWS; row++)
        fprintf(stream, "key%d %d.5\n", row, row);
    fclose(stream);
    check_table();
}

/* Puts the times back, so that only the checksums can tell. */
static void overwrite(const char *path, uint32_t offset, const uint8_t *data, size_t size)
{
    struct stat before;
    int descriptor = open(path, O_WRONLY);
    require(descriptor >= 0 && fstat(descriptor, &before) == 0);
    require(pwrite(descriptor, data, size, offset % before.st_size) == (ssize_t)size);
    require(futimens(descriptor, (struct timespec[]){before.st_atim, before.st_mtim}) == 0);
    close(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!source)
        set_up();
    if (size < sizeof(uint32_t))
        return 0;
    glob_t found;
    require(glob(entries, 0, nullptr, &found) == 0);
    overwrite(found.gl_pathv[0], load_uint32((const char *)data), data + sizeof(uint32_t),
              size - sizeof(uint32_t));
    globfree(&found);
    check_table();
    return 0;
}
