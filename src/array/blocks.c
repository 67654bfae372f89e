#include "array/blocks.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#define SMALLEST_MAPPED SIZE_MAX /* so that every block has its red zones */
#else
#define SMALLEST_MAPPED LARGE_BLOCK
#endif
#define HUGE_PAGE (2 * MIB)
#define STRETCH (8 * HUGE_PAGE)

struct spare {
    void *block;
    size_t size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct spare spares[128]; /* oldest first */
static size_t spare_count;
static atomic_size_t spare_bytes; /* read without the lock, to see that nothing need be trimmed */
static struct spare stretch;      /* what is left to cut blocks from */

size_t blocks_footprint(size_t size)
{
    if (size < SMALLEST_MAPPED || size > SIZE_MAX / 2)
        return size;
    /* Eight sizes for each power of two, so that blocks of similar sizes can stand in for another.
     */
    size_t grain = (size_t)1 << (60 - __builtin_clzll(size));
    return roundup(size, MAX(grain, (size_t)getpagesize()));
}

static struct spare remove_spare(size_t index)
{
    struct spare spare = spares[index];
    memmove(&spares[index], &spares[index + 1], (--spare_count - index) * sizeof spare);
    spare_bytes -= spare.size;
    return spare;
}

static void *take_spare(size_t size)
{
    void *block = nullptr;
    pthread_mutex_lock(&lock);
    for (size_t i = spare_count; !block && i-- > 0;)
        if (spares[i].size == size)
            block = remove_spare(i).block;
    pthread_mutex_unlock(&lock);
    return block;
}

static char *map_pages(size_t size, int flags)
{
    char *start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (start != MAP_FAILED)
        return start;
    error_set("out of memory for %zu bytes", size);
    return nullptr;
}

static char *map_huge_pages(size_t size)
{
    char *start = map_pages(size + HUGE_PAGE, 0);
    if (!start)
        return nullptr;
    size_t before = -(uintptr_t)start % HUGE_PAGE;
    if (before)
        munmap(start, before);
    munmap(start + before + size, HUGE_PAGE - before);
    madvise(start + before, size, MADV_HUGEPAGE);
    return start + before;
}

/* Called with the lock held. */
static void drop_stretch(void)
{
    if (stretch.size)
        munmap(stretch.block, stretch.size);
    stretch.size = 0;
}

/* Blocks smaller than a huge page share one, which takes a tenth of the time to fault in. */
static void *cut_block(size_t size)
{
    pthread_mutex_lock(&lock);
    if (stretch.size < size) {
        drop_stretch();
        stretch.block = map_huge_pages(STRETCH);
        stretch.size = stretch.block ? STRETCH : 0;
    }
    char *block = stretch.block;
    if (block)
        stretch = (struct spare){block + size, stretch.size - size};
    pthread_mutex_unlock(&lock);
    /* For a kernel that gives no huge pages: a block is filled at once. */
    if (block)
        madvise(block, size, MADV_POPULATE_WRITE);
    return block;
}

static void *map_block(size_t size)
{
    static atomic_size_t ever_mapped;
    if (size >= HUGE_PAGE)
        return map_huge_pages(size);
    /* A small job would not use up its first huge page. */
    bool is_early = atomic_fetch_add(&ever_mapped, size) + size <= HUGE_PAGE / 8;
    return is_early ? map_pages(size, MAP_POPULATE) : cut_block(size);
}

void *blocks_take(size_t size)
{
    if (size < SMALLEST_MAPPED || size > SIZE_MAX / 2)
        return allocate_uninitialised(size, 1);
    void *block = take_spare(blocks_footprint(size));
    return block ? block : map_block(blocks_footprint(size));
}

void blocks_give(void *block, size_t size)
{
    if (size < SMALLEST_MAPPED) {
        free(block);
        return;
    }
    struct spare oldest = {};
    pthread_mutex_lock(&lock);
    if (spare_count == COUNT_OF(spares))
        oldest = remove_spare(0);
    spares[spare_count] = (struct spare){block, blocks_footprint(size)};
    spare_bytes += spares[spare_count++].size;
    pthread_mutex_unlock(&lock);
    if (oldest.block)
        munmap(oldest.block, oldest.size);
}

void blocks_trim(size_t size)
{
    while (spare_bytes > size) {
        pthread_mutex_lock(&lock);
        struct spare oldest = spare_bytes > size ? remove_spare(0) : (struct spare){};
        pthread_mutex_unlock(&lock);
        if (oldest.block)
            munmap(oldest.block, oldest.size);
    }
}

void blocks_free_all(void)
{
    blocks_trim(0);
    pthread_mutex_lock(&lock);
    drop_stretch();
    pthread_mutex_unlock(&lock);
}
