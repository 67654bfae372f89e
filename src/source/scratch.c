#include "source/scratch.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "source/disk_cache.h"

static struct {
    pthread_mutex_t lock;
    int descriptor; /* open while any room is reserved */
    uint64_t end, reserved;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int check_free_space(int descriptor, uint64_t size)
{
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) < 0)
        return fail_errno("cannot measure the free space");
    if (size > (uint64_t)disk.f_bavail * disk.f_frsize / 2)
        return fail(ENOSPC, "it would take more than half of the free space");
    return 0;
}

/* These two are called with the lock held. */

static void close_if_unused(void)
{
    if (shared.reserved > 0)
        return;
    close(shared.descriptor);
    shared.end = 0;
}

static int reserve(uint64_t size, struct scratch *out)
{
    if (shared.reserved == 0)
        TRY(shared.descriptor = disk_cache_open_scratch());
    int status = check_free_space(shared.descriptor, size);
    if (status == 0) {
        *out = (struct scratch){shared.descriptor, shared.end, size};
        shared.end += size;
        shared.reserved += size;
    }
    close_if_unused();
    return status;
}

int scratch_reserve(uint64_t size, struct scratch *out)
{
    pthread_mutex_lock(&shared.lock);
    int status = reserve(MAX(size, 1), out);
    pthread_mutex_unlock(&shared.lock);
    return status;
}

void scratch_release(const struct scratch *scratch)
{
    if (scratch->size == 0)
        return;
    /* A filesystem without holes gets the space back when the file is closed. */
    (void)fallocate(scratch->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                    (off_t)scratch->start, (off_t)scratch->size);
    pthread_mutex_lock(&shared.lock);
    shared.reserved -= scratch->size;
    close_if_unused();
    pthread_mutex_unlock(&shared.lock);
}

int scratch_write(const struct scratch *scratch, uint64_t offset, size_t size, const void *data)
{
    if (offset > scratch->size || size > scratch->size - offset)
        return fail(EIO, "it is larger than the room that was reserved for it");
    return disk_cache_write_at(scratch->descriptor, (off_t)(scratch->start + offset), data, size);
}

int scratch_read(const struct scratch *scratch, uint64_t offset, size_t size, void *out)
{
    return file_read_borrowed(scratch->descriptor, scratch->start + offset, size, out);
}
