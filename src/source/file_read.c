/* file_read.c: gets at the bytes of a file, and makes sure that they were those of its version. */
#include <inttypes.h>
#include <unistd.h>

#include "base/stats.h"
#include "source/memory_map.h"
#include "source/version.h"

bool version_is_intact(const struct version *version)
{
    const struct file *file = &version->file;
    struct stat now;
    if (fstat(version->handle.descriptor, &now) < 0)
        return false;
    /* A copy may be evicted from the cache, which changes nothing but this. */
    if (file->origin != file)
        now.st_ctim = file->stat.st_ctim;
    return file_same_version(&now, &file->stat);
}

static int report_change(struct version *version)
{
    version->is_stale = version->has_changed = true;
    handle_close(&version->handle);
    return fail(ESTALE, "%s has changed since this was opened; open it again", version->file.path);
}

int file_borrow(struct file *file)
{
    struct version *version = version_of(file);
    int descriptor = version->has_changed ? -ESTALE : handle_borrow(&version->handle, file);
    return descriptor == -ESTALE ? report_change(version) : descriptor;
}

int file_read_borrowed(int descriptor, uint64_t offset, size_t size, void *out)
{
    for (size_t done = 0; done < size;) {
        ssize_t got =
            offset + size > INT64_MAX || offset > INT64_MAX
                ? 0
                : pread(descriptor, (char *)out + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR)
            return fail_errno("cannot read the source");
        if (got == 0)
            return fail(EIO, "the file is cut short: it ends before byte %" PRIu64, offset + size);
        done += (size_t)MAX(got, 0);
    }
    stats_add(COUNT_BYTES_READ_FROM_SOURCE, (int64_t)size);
    return 0;
}

int file_return(struct file *file, int status)
{
    struct version *version = version_of(file);
    bool is_same = version_is_intact(version);
    handle_return(&version->handle);
    return is_same ? status : report_change(version);
}

int file_read(struct file *file, uint64_t offset, size_t size, void *out)
{
    int descriptor = file_borrow(file);
    TRY(descriptor);
    return file_return(file, file_read_borrowed(descriptor, offset, size, out));
}

static int map_version(void *context)
{
    struct version *version = context;
    if (version->mapping)
        return file_verify(&version->file, 0);
    int descriptor = file_borrow(&version->file);
    TRY(descriptor);
    return file_return(
        &version->file,
        memory_map_open(descriptor, 0, (size_t)version->file.stat.st_size, &version->mapping));
}

int file_map(struct file *file, const char **data)
{
    struct version *version = version_of(file);
    TRY(once_run(&version->mapped, map_version, version));
    *data = memory_map_data(version->mapping);
    return 0;
}

int file_verify(struct file *file, int status)
{
    struct version *version = version_of(file);
    int descriptor = file_borrow(file);
    TRY(descriptor);
    status = file_return(file, status);
    if (once_is_done(&version->mapped) && memory_map_has_faulted(version->mapping))
        return report_change(version);
    return status;
}
