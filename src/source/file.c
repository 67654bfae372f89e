/* file.c: the versions of files that are in use, and whether each is still the current one. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "array/cache.h"
#include "base/clock.h"
#include "source/memory_map.h"
#include "source/version.h"

#define RECHECK_AFTER (100 * MILLISECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map versions;

bool file_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           clock_nanoseconds(a->st_mtim) == clock_nanoseconds(b->st_mtim) &&
           clock_nanoseconds(a->st_ctim) == clock_nanoseconds(b->st_ctim);
}

/* Timestamps come from a coarse clock, so a write in the tick of the last one would leave the
 * version as it is. Waiting out that tick makes every later write show. */
static int stat_settled(const char *path, struct stat *out)
{
    for (int attempt = 0;; attempt++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        if (lstat(path, out) < 0)
            return fail_errno("%s", path);
        int64_t tick = out->st_ctim.tv_nsec == 0 ? SECOND : 0;
        int64_t early = clock_nanoseconds(out->st_ctim) + tick - clock_nanoseconds(now);
        if (!S_ISREG(out->st_mode) || early < 0 || early > tick + 20 * MILLISECOND || attempt == 4)
            return 0;
        struct timespec pause = clock_timespec(early + 3 * MILLISECOND);
        nanosleep(&pause, nullptr);
    }
}

/* Called with the lock held. Returns a new reference, or nullptr. */
static struct version *find(const char *path, const struct stat *stat)
{
    uint64_t hash = map_hash(path, strlen(path), 0);
    for (struct map_link *link = map_first(&versions, hash); link; link = map_next(link)) {
        struct version *version = CONTAINER_OF(link, struct version, link);
        if (strcmp(version->path, path) != 0)
            continue;
        if (!file_same_version(&version->file.stat, stat))
            version->is_stale = true;
        if (!version->is_stale && refs_take_if_alive(&version->refs))
            return version;
    }
    return nullptr;
}

static struct version *find_or_add(const struct settings *settings, const char *path,
                                   const struct stat *stat)
{
    size_t size = strlen(path);
    pthread_mutex_lock(&lock);
    struct version *version = find(path, stat);
    if (!version && (version = allocate(1, sizeof *version + size + 1))) {
        memcpy(version->path, path, size + 1);
        version->file = (struct file){.settings = settings,
                                      .path = version->path,
                                      .stat = *stat,
                                      .serial = cache_new_owner(),
                                      .origin = &version->file};
        version->checked_at = clock_now();
        map_insert(&versions, &version->link, map_hash(path, size, 0));
    }
    pthread_mutex_unlock(&lock);
    return version;
}

static int check_kind(const char *path, const struct stat *stat)
{
    if (S_ISREG(stat->st_mode) || S_ISDIR(stat->st_mode))
        return 0;
    return fail(EINVAL, "%s: it is neither a regular file nor a directory", path);
}

int file_open_canonical(const struct settings *settings, const char *path, struct file **out)
{
    for (;;) {
        struct stat stat;
        TRY(stat_settled(path, &stat));
        TRY(check_kind(path, &stat));
        struct version *version = find_or_add(settings, path, &stat);
        if (!version)
            return -ENOMEM;
        *out = &version->file;
        if (!version->dependencies.newest || file_is_current(*out))
            return 0;
        file_unref(*out);
    }
}

int file_open(const struct settings *settings, const char *path, struct file **out)
{
    bool is_relative = path[0] && path[0] != '/' && settings && settings->working_directory;
    char *absolute = format_text("%s%s%s", is_relative ? settings->working_directory : "",
                                 is_relative ? "/" : "", path);
    if (!absolute)
        return -ENOMEM;
    char canonical[PATH_MAX];
    struct stat named;
    /* A pipe such as /dev/fd/63 has no real path, and deserves better than "no such file". */
    int status = stat(absolute, &named) < 0 ? fail_errno("%s", path) : check_kind(path, &named);
    if (status == 0)
        status = realpath(absolute, canonical) ? file_open_canonical(settings, canonical, out)
                                               : fail_errno("%s", path);
    /* A symlink that is pointed elsewhere replaces the file. */
    if (status == 0 && S_ISREG((*out)->stat.st_mode) && (status = file_depend_on(*out, absolute)))
        file_unref(*out);
    free(absolute);
    return status;
}

int file_adopt(struct file *origin, int descriptor, struct file **out)
{
    struct stat own;
    int status = fstat(descriptor, &own) < 0 ? fail_errno("the copy of %s", origin->path) : 0;
    struct version *version = status == 0 ? allocate(1, sizeof *version) : nullptr;
    if (!version) {
        close(descriptor);
        return status < 0 ? status : -ENOMEM;
    }
    version->file = (struct file){.settings = origin->settings,
                                  .path = origin->path,
                                  .stat = own,
                                  .serial = cache_new_owner(),
                                  .origin = file_ref(origin)};
    handle_pin(&version->handle, version->file.serial, descriptor);
    *out = &version->file;
    return 0;
}

struct file *file_ref(struct file *file)
{
    if (file)
        refs_take(&version_of(file)->refs);
    return file;
}

void file_unref(struct file *file)
{
    struct version *version = version_of(file);
    if (!file || !refs_drop(&version->refs))
        return;
    if (file->origin == file) {
        pthread_mutex_lock(&lock);
        map_remove(&versions, &version->link);
        pthread_mutex_unlock(&lock);
    } else {
        file_unref(file->origin);
    }
    handle_release(&version->handle);
    memory_map_close(version->mapping);
    dependencies_free(&version->dependencies);
    free(version);
}

static bool is_unchanged(const struct version *version)
{
    const struct file *file = &version->file;
    if (file->origin != file)
        return version_is_intact(version) && file_is_current(file->origin);
    struct stat now;
    return stat(file->path, &now) == 0 && file_same_version(&now, &file->stat);
}

bool file_is_current(struct file *file)
{
    struct version *version = version_of(file);
    int64_t now = clock_now();
    if (version->is_stale || now - version->checked_at < RECHECK_AFTER)
        return !version->is_stale;
    version->checked_at = now;
    if (is_unchanged(version) && dependencies_are_current(&version->dependencies))
        return true;
    version->is_stale = true;
    handle_close(&version->handle);
    return false;
}
