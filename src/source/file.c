#include "source/file.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "array/cache.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/stats.h"
#include "base/work.h"
#include "source/handles.h"
#include "source/mapping.h"

#define RECHECK_AFTER (100 * MILLISECOND)

enum {
    DEEPEST_DEPENDENCY = 64
};

/* Never removed while its owner lives, so the list can be walked without the lock. */
struct dependency {
    struct map_link link;
    struct dependency *older;
    struct stat stat;     /* zeroed if the path was missing */
    struct version *held; /* for its own dependencies; NULL where that would close a cycle */
    char path[];
};

struct version {
    struct file file;
    struct refs refs;
    struct map_link link;
    struct handle handle;
    bool is_adopted;         /* then the handle is outside the pool, and always open */
    int64_t adopted_mtime;   /* kept apart, since a copy may show its original's times */
    atomic_bool is_stale;    /* a lookup would now give something else */
    atomic_bool has_changed; /* its own bytes are gone */
    atomic_int_fast64_t checked_at;
    struct once mapped;
    struct mapping *mapping;
    struct map dependencies_by_path;
    _Atomic(struct dependency *) dependencies;
    uint64_t visited_by; /* the latest search for a cycle */
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map versions;

static struct version *version_of(struct file *file)
{
    return (struct version *)file;
}

bool file_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           clock_nanoseconds(a->st_mtim) == clock_nanoseconds(b->st_mtim) &&
           clock_nanoseconds(a->st_ctim) == clock_nanoseconds(b->st_ctim);
}

static struct stat stat_or_zero(const char *path)
{
    struct stat now;
    return stat(path, &now) == 0 ? now : (struct stat){0};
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
        nanosleep(&pause, NULL);
    }
}

/* Called with the lock held. Returns a new reference, or NULL. */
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
    return NULL;
}

static struct version *find_or_add(const struct settings *settings, const char *path,
                                   const struct stat *stat)
{
    size_t size = strlen(path);
    pthread_mutex_lock(&lock);
    struct version *version = find(path, stat);
    if (!version && (version = allocate(1, sizeof *version + size + 1))) {
        memcpy(version->path, path, size + 1);
        version->file = (struct file){settings, version->path, *stat, cache_new_owner()};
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
        if (!version->dependencies || file_is_current(*out))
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

int file_adopt(const struct settings *settings, int descriptor, struct file **out)
{
    static const char description[] = "the cached copy";
    struct version *version = allocate(1, sizeof *version);
    if (!version) {
        close(descriptor);
        return -ENOMEM;
    }
    version->file = (struct file){settings, description, .serial = cache_new_owner()};
    version->is_adopted = true;
    version->handle.descriptor = descriptor;
    version->handle.serial = version->file.serial;
    *out = &version->file;
    if (fstat(descriptor, &version->file.stat) == 0) {
        version->adopted_mtime = clock_nanoseconds(version->file.stat.st_mtim);
        return 0;
    }
    int status = fail_errno("%s", description);
    file_unref(*out);
    return status;
}

/* Whether the open descriptor still has this version's bytes. */
static bool is_intact(const struct version *version)
{
    struct stat now;
    if (fstat(version->handle.descriptor, &now) < 0)
        return false;
    if (version->is_adopted)
        return now.st_size == version->file.stat.st_size &&
               clock_nanoseconds(now.st_mtim) == version->adopted_mtime;
    return file_same_version(&now, &version->file.stat);
}

struct file *file_ref(struct file *file)
{
    if (file)
        refs_take(&version_of(file)->refs);
    return file;
}

static void free_dependency(struct map_link *link)
{
    struct dependency *dependency = CONTAINER_OF(link, struct dependency, link);
    if (dependency->held)
        file_unref(&dependency->held->file);
    free(dependency);
}

void file_unref(struct file *file)
{
    struct version *version = version_of(file);
    if (!file || !refs_drop(&version->refs))
        return;
    if (version->is_adopted) {
        handle_close_unpooled(&version->handle);
    } else {
        pthread_mutex_lock(&lock);
        map_remove(&versions, &version->link);
        pthread_mutex_unlock(&lock);
        handle_close(&version->handle);
    }
    mapping_close(version->mapping);
    map_clear(&version->dependencies_by_path, free_dependency);
    free(version);
}

static bool is_unchanged(const char *path, const struct stat *then)
{
    struct stat now = stat_or_zero(path);
    return file_same_version(&now, then);
}

bool file_is_current(struct file *file)
{
    struct version *version = version_of(file);
    int64_t now = clock_now();
    if (version->is_stale || now - version->checked_at < RECHECK_AFTER)
        return !version->is_stale;
    version->checked_at = now;

    bool is_current =
        version->is_adopted ? is_intact(version) : is_unchanged(file->path, &file->stat);
    for (struct dependency *other = version->dependencies; is_current && other;
         other = other->older)
        is_current =
            is_unchanged(other->path, &other->stat) &&
            (!other->held || !other->held->dependencies || file_is_current(&other->held->file));
    if (!is_current) {
        version->is_stale = true;
        handle_close(&version->handle);
    }
    return is_current;
}

/* Called with the lock held. */
static bool leads_to(struct version *from, const struct version *goal, uint64_t search, int depth)
{
    if (from == goal || depth == DEEPEST_DEPENDENCY)
        return true;
    if (from->visited_by == search)
        return false;
    from->visited_by = search;
    for (struct dependency *other = from->dependencies; other; other = other->older)
        if (other->held && leads_to(other->held, goal, search, depth + 1))
            return true;
    return false;
}

static bool depends_already(const struct version *version, const char *path, uint64_t hash)
{
    for (struct map_link *link = map_first(&version->dependencies_by_path, hash); link;
         link = map_next(link))
        if (strcmp(CONTAINER_OF(link, struct dependency, link)->path, path) == 0)
            return true;
    return false;
}

int file_depend_on_version(struct file *file, const char *path, struct file *found)
{
    struct version *version = version_of(file);
    size_t size = strlen(path);
    struct dependency *dependency = allocate(1, sizeof *dependency + size + 1);
    if (!dependency)
        return -ENOMEM;
    memcpy(dependency->path, path, size + 1);
    dependency->stat = found ? found->stat : stat_or_zero(path);
    uint64_t hash = map_hash(path, size, 0);

    pthread_mutex_lock(&lock);
    bool is_new = strcmp(path, file->path) != 0 && !depends_already(version, path, hash);
    if (is_new) {
        if (found && !leads_to(version_of(found), version, cache_new_owner(), 0))
            dependency->held = version_of(file_ref(found));
        map_insert(&version->dependencies_by_path, &dependency->link, hash);
        dependency->older = version->dependencies;
        version->dependencies = dependency;
    }
    pthread_mutex_unlock(&lock);
    if (!is_new)
        free(dependency);
    return 0;
}

int file_depend_on(struct file *file, const char *path)
{
    return file_depend_on_version(file, path, NULL);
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
    if (version->is_adopted)
        return version->handle.descriptor;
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
    bool is_same = is_intact(version);
    if (!version->is_adopted)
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
        mapping_open(descriptor, 0, (size_t)version->file.stat.st_size, &version->mapping));
}

int file_map(struct file *file, const char **data)
{
    struct version *version = version_of(file);
    TRY(once_run(&version->mapped, map_version, version));
    *data = mapping_data(version->mapping);
    return 0;
}

int file_verify(struct file *file, int status)
{
    struct version *version = version_of(file);
    int descriptor = file_borrow(file);
    TRY(descriptor);
    status = file_return(file, status);
    if (once_is_done(&version->mapped) && mapping_has_faulted(version->mapping))
        return report_change(version);
    return status;
}
