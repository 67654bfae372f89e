/* unpack.c: copies a member of a container into the disk cache, once. */
#include "open/unpack.h"

#include <fcntl.h>

#include "base/progress.h"
#include "base/work.h"
#include "open/detect.h"
#include "open/reader.h"
#include "source/disk_cache.h"

#define OUTPUT_SIZE (256 * KIB)
#define WRITEBACK_STEP (4 * MIB)
#define FREE_INFLATION (256 * MIB)

enum {
    MOST_INFLATION = 200, /* past FREE_INFLATION; real tables inflate by under 10 */
    MOST_DEPTH = 4
};

struct unpacking {
    const struct layer *container;
    enum container_kind kind;
    size_t index;
    const char *name;
};

/* Input counts only up to the size of the user's file, so nesting does not multiply the limit. */
static int check_inflation(const struct layer *container, uint64_t input, uint64_t output)
{
    input = MIN(input, (uint64_t)container->origin->stat.st_size);
    if (output > FREE_INFLATION && (output - FREE_INFLATION) / MOST_INFLATION > input)
        return fail(EFBIG,
                    "it inflates past the limit of %zu MiB plus %d times its size; if you trust "
                    "it, unpack it yourself",
                    FREE_INFLATION / MIB, MOST_INFLATION);
    return 0;
}

static int copy_member(const struct unpacking *unpacking, struct reader *reader, int descriptor,
                       char *block, struct progress *progress)
{
    uint64_t input_before = reader_input_size(reader), output = 0;
    for (;;) {
        size_t size;
        TRY(work_check());
        TRY(reader_read(reader, block, OUTPUT_SIZE, &size));
        if (size == 0)
            return 0;
        output += size;
        TRY(check_inflation(unpacking->container, reader_input_size(reader) - input_before,
                            output));
        TRY(disk_cache_write(descriptor, block, size));
        /* The disk works while we do, which leaves little for the final flush. */
        if (output % WRITEBACK_STEP < size)
            (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        progress_add(progress, size);
    }
}

static int find_member(struct reader *reader, size_t index)
{
    for (size_t i = 0; i <= index; i++) {
        struct reader_member member;
        int found = reader_next(reader, &member);
        if (found <= 0)
            return found < 0 ? found : fail(EIO, "it holds nothing");
    }
    return 0;
}

static int fill(void *context, int descriptor)
{
    const struct unpacking *unpacking = context;
    struct reader *reader;
    TRY(reader_open(unpacking->container->content, unpacking->kind, &reader));
    char *block = allocate_uninitialised(OUTPUT_SIZE, 1);
    int status = block ? find_member(reader, unpacking->index) : -ENOMEM;
    if (status >= 0) {
        struct progress progress;
        progress_start(&progress, "unpacking", unpacking->name, 0);
        status = copy_member(unpacking, reader, descriptor, block, &progress);
        progress_finish(&progress);
    }
    free(block);
    reader_close(reader);
    return status;
}

int unpack_open(const struct layer *container, enum container_kind kind, size_t index,
                const char *name, struct object **out)
{
    if (container->depth >= MOST_DEPTH)
        return fail(EFBIG, "it is packed more than %d times over; unpack it yourself", MOST_DEPTH);
    char *route = format_text("%s/%zu", container->route, index);
    if (!route)
        return -ENOMEM;
    struct unpacking unpacking = {container, kind, index, name};
    struct layer inner = {container->origin,    nullptr, name,
                          container->directory, route,   container->depth + 1,
                          container->vectors};
    int status = disk_cache_get(container->origin, route, fill, &unpacking, &inner.content);
    if (status >= 0)
        status = detect_open_layer(&inner, out);
    file_unref(inner.content);
    free(route);
    return status;
}

int unpack_open_compressed(const struct layer *container, enum container_kind kind,
                           struct object **out)
{
    static const char *const suffixes[] = {".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"};
    struct span name = span_of(container->name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (span_ends_with(span_of(container->name), suffixes[i]))
            name.size -= strlen(suffixes[i]);
    char *inner_name = copy_text(name.data, name.size);
    int status = inner_name ? unpack_open(container, kind, 0, inner_name, out) : -ENOMEM;
    free(inner_name);
    return status;
}
