/* disk_cache.c: names, publishes and evicts the entries of the cache directory. */
#include "source/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/log.h"
#include "source/draft.h"

/* A name is "SUBJECT-VERSION" in hexadecimal, so that a new version finds those that it ends. */
enum {
    SUBJECT_DIGITS = 32,
    VERSION_DIGITS = 16,
    NAME_LENGTH = SUBJECT_DIGITS + 1 + VERSION_DIGITS
};

enum {
    ABANDONED_AFTER = 24 * 60 * 60 /* seconds since a draft was last used */
};

struct entry {
    char name[NAME_LENGTH + 1];
    uint64_t size;
    int64_t last_used;
};

/* Where one entry belongs. */
struct place {
    char path[PATH_MAX]; /* of the directory */
    int directory;
    char name[NAME_LENGTH + 1];
};

static XXH128_hash_t hash_subject(const struct stat *source, const char *part)
{
    uint64_t subject[] = {source->st_dev, source->st_ino, XXH3_64bits(part, strlen(part))};
    return XXH3_128bits(subject, sizeof subject);
}

uint64_t disk_cache_identity(const struct stat *source, const char *part)
{
    int64_t version[] = {source->st_size, source->st_mtim.tv_sec, source->st_mtim.tv_nsec,
                         source->st_ctim.tv_sec, source->st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(version, sizeof version, hash_subject(source, part).low64);
}

static void name_entry(const struct stat *source, const char *part, char *name)
{
    XXH128_hash_t subject = hash_subject(source, part);
    (void)snprintf(name, NAME_LENGTH + 1, "%016" PRIx64 "%016" PRIx64 "-%016" PRIx64,
                   subject.high64, subject.low64, disk_cache_identity(source, part));
}

static bool make_directory(char *path)
{
    const char *base = getenv("XDG_CACHE_HOME");
    const char *below = "";
    if (!base || base[0] != '/') {
        base = getenv("HOME");
        below = "/.cache";
    }
    if (!base || base[0] != '/' || snprintf(path, PATH_MAX, "%s%s/slabfs", base, below) >= PATH_MAX)
        return false;
    if (access(path, F_OK) == 0)
        return true;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

/* False if there is no cache that belongs to this user, or the source has no name any more. */
static bool place_open(struct place *place, const struct file *source, const char *part)
{
    if (source->stat.st_nlink == 0 || !make_directory(place->path))
        return false;
    place->directory = open(place->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (place->directory < 0)
        return false;
    struct stat found;
    if (fstat(place->directory, &found) < 0 || found.st_uid != geteuid() ||
        ((found.st_mode & 0077) && fchmod(place->directory, found.st_mode & 0700) < 0)) {
        close(place->directory);
        return false;
    }
    name_entry(&source->stat, part, place->name);
    return true;
}

/* An entry's modification time is a hash of its name and size, so that a later write, a truncation
 * or a mix-up shows without reading it. Whole seconds survive on any filesystem. */
static time_t seal_of(const char *name, off_t size)
{
    return (time_t)(XXH3_64bits_withSeed(name, NAME_LENGTH, (uint64_t)size) >> 34);
}

static bool is_intact(const struct place *place, const struct stat *found)
{
    return S_ISREG(found->st_mode) && found->st_uid == geteuid() &&
           found->st_mtime == seal_of(place->name, found->st_size);
}

static int compare_age(const void *a, const void *b)
{
    int64_t left = ((const struct entry *)a)->last_used;
    int64_t right = ((const struct entry *)b)->last_used;
    return (left > right) - (left < right);
}

/* A draft whose writer was killed. The atime counts too, since sealing sets the mtime back. */
static bool is_abandoned(const struct place *place, const char *name)
{
    struct stat found;
    return strncmp(name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0 &&
           fstatat(place->directory, name, &found, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(nullptr) - MAX(found.st_atime, found.st_mtime) > ABANDONED_AFTER;
}

/* Lists the entries of other subjects. Removes this one's other versions, and abandoned drafts. */
static void survey(const struct place *place, struct buffer *entries)
{
    DIR *listing = opendir(place->path);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));) {
        const char *name = item->d_name;
        struct stat found;
        if (is_abandoned(place, name))
            (void)unlinkat(place->directory, name, 0);
        if (strlen(name) != NAME_LENGTH || name[SUBJECT_DIGITS] != '-' ||
            fstatat(place->directory, name, &found, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (memcmp(name, place->name, SUBJECT_DIGITS) != 0) {
            struct entry entry = {.size = (uint64_t)MAX(found.st_size, found.st_blksize),
                                  .last_used = MAX(found.st_atime, found.st_ctime)};
            memcpy(entry.name, name, NAME_LENGTH);
            buffer_append(entries, &entry, sizeof entry);
        } else if (strcmp(name, place->name) != 0) {
            (void)unlinkat(place->directory, name, 0);
        }
    }
    closedir(listing);
}

static void make_room(const struct place *place, uint64_t size)
{
    struct buffer list = {};
    survey(place, &list);
    struct entry *entries = (struct entry *)list.data;
    size_t count = list.size / sizeof *entries;
    uint64_t total = size;
    for (size_t i = 0; i < count; i++)
        total += entries[i].size;
    if (count && total > DISK_CACHE_LIMIT)
        qsort(entries, count, sizeof *entries, compare_age);
    for (size_t i = 0; i < count && total > DISK_CACHE_LIMIT; i++) {
        (void)unlinkat(place->directory, entries[i].name, 0);
        total -= entries[i].size;
    }
    buffer_free(&list);
}

/* Gives a finished file its name. Two processes that make one entry make the same bytes. */
static void publish(const struct place *place, struct draft *draft)
{
    struct stat made;
    if (fstat(draft->descriptor, &made) < 0 || (uint64_t)made.st_size > DISK_CACHE_LIMIT)
        return;
    struct timespec times[] = {{.tv_nsec = UTIME_NOW},
                               {.tv_sec = seal_of(place->name, made.st_size)}};
    if (futimens(draft->descriptor, times) < 0)
        return;
    make_room(place, (uint64_t)made.st_size);
    char *path = format_text("%s/%s", place->path, place->name);
    /* Not replacing would take a second link, whose removal changes the ctime under readers. */
    int status = path ? draft_publish(draft, path, draft->is_named) : -ENOMEM;
    if (status < 0 && status != -EEXIST)
        log_line("cannot add to the cache in %s: %s", place->path, strerror(-status));
    free(path);
}

/* Fails with -ENOSPC if `directory` cannot take the file. */
static int fill_draft(const char *directory, struct file *source, disk_cache_fill *fill,
                      void *context, struct draft *out)
{
    int status = draft_open(directory, 0600, out);
    if (status < 0)
        return error_is_transient(status) ? status : -ENOSPC;
    status = file_verify(source, fill(context, out->descriptor));
    if (status < 0) {
        close(out->descriptor);
        draft_finish(out);
    }
    return status == -EDQUOT ? -ENOSPC : status;
}

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && directory[0] == '/' ? directory : "/tmp";
}

int disk_cache_open_scratch(void)
{
    char path[PATH_MAX];
    struct draft draft;
    if (!make_directory(path) || draft_open(path, 0600, &draft) < 0)
        TRY(draft_open(temporary_directory(), 0600, &draft));
    draft_finish(&draft);
    return draft.descriptor;
}

/* Returns the descriptor of a filled file without a name. */
static int make_temporary(struct file *source, disk_cache_fill *fill, void *context)
{
    struct draft draft;
    TRY(fill_draft(temporary_directory(), source, fill, context, &draft));
    draft_finish(&draft);
    return draft.descriptor;
}

static int open_or_make(const struct place *place, struct file *source, disk_cache_fill *fill,
                        void *context)
{
    int descriptor =
        openat(place->directory, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) {
        struct stat found;
        if (fstat(descriptor, &found) == 0 && is_intact(place, &found))
            return descriptor;
        close(descriptor);
        (void)unlinkat(place->directory, place->name, 0);
    }
    struct draft draft;
    TRY(fill_draft(place->path, source, fill, context, &draft));
    /* Without the flush, a power cut could leave the name on a file of zeros. NFS may report a
     * failed write only here, and the file then lacks those bytes. */
    if (fdatasync(draft.descriptor) == 0) {
        publish(place, &draft);
    } else {
        (void)fail_errno("cannot write to the cache");
        close(draft.descriptor);
        draft.descriptor = -ENOSPC;
    }
    draft_finish(&draft);
    return draft.descriptor;
}

int disk_cache_get(struct file *source, const char *part, disk_cache_fill *fill, void *context,
                   struct file **out)
{
    struct place place;
    int descriptor = -ENOSPC;
    if (place_open(&place, source, part)) {
        descriptor = open_or_make(&place, source, fill, context);
        close(place.directory);
    }
    if (descriptor == -ENOSPC)
        descriptor = make_temporary(source, fill, context);
    if (descriptor == -ENOSPC)
        error_prefix("no room to work in (point XDG_CACHE_HOME or TMPDIR at a disk that has some)");
    TRY(descriptor);
    return file_adopt(source, descriptor, out);
}

int disk_cache_find(struct file *source, const char *part, struct file **out)
{
    struct place place;
    if (!place_open(&place, source, part))
        return fail(ENOENT, "there is no cache directory");
    close(place.directory);
    char *path = format_text("%s/%s", place.path, place.name);
    if (!path)
        return -ENOMEM;
    struct file *entry = nullptr;
    int status = file_open(source->settings, path, &entry);
    free(path);
    TRY(status);
    if (!is_intact(&place, &entry->stat)) {
        file_unref(entry);
        return fail(ENOENT, "the cached entry was changed");
    }
    *out = entry;
    return 0;
}

void disk_cache_store(struct file *source, const char *part, disk_cache_fill *fill, void *context)
{
    struct place place;
    if (!place_open(&place, source, part))
        return;
    (void)unlinkat(place.directory, place.name, 0);
    struct draft draft;
    if (fill_draft(place.path, source, fill, context, &draft) >= 0) {
        publish(&place, &draft);
        close(draft.descriptor);
        draft_finish(&draft);
    }
    close(place.directory);
}

int disk_cache_write_at(int descriptor, off_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        struct iovec rest = {(char *)data + done, size - done};
        ssize_t written = pwritev2(descriptor, &rest, 1, offset < 0 ? -1 : offset + (off_t)done, 0);
        if (written < 0 && errno == EFBIG)
            return fail(ENOSPC, "the file would be larger than ulimit -f or its filesystem allows");
        if (written < 0 && errno != EINTR)
            return fail_errno("cannot write to the cache");
        done += (size_t)MAX(written, 0);
    }
    return 0;
}

int disk_cache_write(int descriptor, const void *data, size_t size)
{
    return disk_cache_write_at(descriptor, -1, data, size);
}
