/* inflate.c: inflate CHUNKS SIZE times libdeflate alone, on every usable core.
 *
 * CHUNKS holds zlib streams, each after its length as a uint64, and each of SIZE bytes when
 * inflated. They are in memory before the clock starts. It prints the seconds. */
#include <err.h>
#include <libdeflate.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/clock.h"

static struct buffer chunks; /* of struct span */
static size_t inflated_size;
static _Atomic size_t next_chunk;

static void read_chunks(const char *path)
{
    static struct arena arena;
    FILE *file = fopen(path, "r");
    if (!file)
        err(1, "cannot open %s", path);
    uint64_t size;
    while (fread(&size, sizeof size, 1, file) == 1) {
        char *data = arena_allocate(&arena, size);
        if (!data || fread(data, 1, size, file) != size)
            errx(1, "cannot read a chunk of %s", path);
        buffer_append(&chunks, &(struct span){data, size}, sizeof(struct span));
    }
    if (fclose(file) != 0 || chunks.failed)
        errx(1, "cannot read %s", path);
}

static void *inflate_chunks(void *unused)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    char *out = malloc(inflated_size);
    if (!decompressor || !out)
        errx(1, "out of memory");
    const struct span *all = (const struct span *)chunks.data;
    for (size_t i = next_chunk++; i < chunks.size / sizeof *all; i = next_chunk++)
        if (libdeflate_zlib_decompress(decompressor, all[i].data, all[i].size, out, inflated_size,
                                       nullptr) != LIBDEFLATE_SUCCESS)
            errx(1, "chunk %zu does not inflate to %zu bytes", i, inflated_size);
    free(out);
    libdeflate_free_decompressor(decompressor);
    return unused;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(2, "give CHUNKS SIZE");
    read_chunks(arguments[1]);
    inflated_size = strtoull(arguments[2], nullptr, 10);
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) < 0)
        err(1, "cannot count the cores");

    static pthread_t threads[CPU_SETSIZE];
    int thread_count = CPU_COUNT(&cores);
    int64_t start = clock_now();
    for (int i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], nullptr, inflate_chunks, nullptr) != 0)
            errx(1, "cannot start a thread");
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], nullptr);
    printf("%.9f\n", (double)(clock_now() - start) / SECOND);
    return 0;
}
