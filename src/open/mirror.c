/* mirror.c: a directory on disk as a group, in which HDF5 files are groups too. */
#include "open/mirror.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/work.h"
#include "hdf5/hdf5_source.h"
#include "open/detect.h"
#include "open/lazy.h"
#include "source/confine.h"
#include "source/stored.h"

#define TABLE_SUFFIX ".table"

struct directory {
    struct object object;
    struct directory *parent; /* the way it was reached, which a symlink may have bent */
};

/* A symlink to a directory that the mirror shows elsewhere. */
struct shortcut {
    struct object object;
    struct object *ancestor;
    const char *below; /* the end of `target`: the way down from `ancestor` */
};

struct entry {
    char path[PATH_MAX];
    bool is_symlink;
    struct file *file; /* nullptr if it cannot be opened, for the calling thread's latest cause */
};

static int new_directory(struct file *file, struct directory *parent, struct object **out);

/* Decided by name alone: even a stat of the mount point is a request to this very daemon. */
static bool is_mirrored(const struct file *directory, const char *name)
{
    const char *mountpoint = directory->settings->mountpoint;
    const char *below = mountpoint ? path_below(directory->path, mountpoint) : nullptr;
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !(below && !strcmp(below, name));
}

/* Entries may come and go, but the path must still name the same directory. */
static int open_stream(const struct file *directory, DIR **out)
{
    DIR *stream = opendir(directory->path);
    if (!stream)
        return fail_errno("cannot list the directory");
    struct stat now;
    int descriptor = dirfd(stream);
    if (descriptor < 0 || fstat(descriptor, &now) < 0 || now.st_dev != directory->stat.st_dev ||
        now.st_ino != directory->stat.st_ino) {
        closedir(stream);
        return fail(ESTALE, "the directory has been replaced");
    }
    *out = stream;
    return 0;
}

static int list_stream(const struct file *directory, DIR *stream, struct listing *out)
{
    for (;;) {
        TRY(work_check());
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return errno ? fail_errno("cannot list the directory") : 0;
        /* Only its signature tells whether a regular file shows as a directory. */
        enum object_kind kind = entry->d_type == DT_DIR ? OBJECT_GROUP : OBJECT_UNKNOWN;
        if (is_mirrored(directory, entry->d_name))
            TRY(listing_add(out, span_of(entry->d_name), kind));
    }
}

static int directory_list(struct object *group, struct listing *out)
{
    DIR *stream;
    TRY(open_stream(group->file, &stream));
    int status = list_stream(group->file, stream, out);
    closedir(stream);
    return status;
}

/* Fails if there is no such entry, but not for one that cannot be opened. */
static int find_entry(struct file *directory, struct span name, struct entry *out)
{
    if (name.size == 0 || name.size > NAME_MAX || memchr(name.data, '/', name.size) ||
        memchr(name.data, '\0', name.size))
        return fail(ENOENT, "no such file");
    const char *above = strcmp(directory->path, "/") == 0 ? "" : directory->path;
    if (snprintf(out->path, PATH_MAX, "%s/%.*s", above, SPAN_ARGS(name)) >= PATH_MAX)
        return fail(ENAMETOOLONG, "its path is longer than %d bytes", PATH_MAX - 1);
    if (!is_mirrored(directory, basename(out->path)))
        return fail(ENOENT, "no such file");

    int status = file_open_canonical(directory->settings, out->path, &out->file);
    struct stat own;
    out->is_symlink = status == -EINVAL && lstat(out->path, &own) == 0 && S_ISLNK(own.st_mode);
    if (out->is_symlink)
        status = confine_open_symlink(directory, basename(out->path), &out->file);
    else if (status == -EINVAL)
        status = fail(EIO, "a pipe, socket or device is not read through the mount");
    else
        TRY(status);
    if (status < 0)
        out->file = nullptr;
    return error_is_transient(status) ? status : 0;
}

static int shortcut_follow(struct object *link, struct object **out)
{
    struct shortcut *shortcut = (struct shortcut *)link;
    return object_open_path(shortcut->ancestor, span_of(shortcut->below), out);
}

static void shortcut_destroy(struct object *link)
{
    object_unref(((struct shortcut *)link)->ancestor);
}

static const struct object_ops shortcut_ops = {.follow = shortcut_follow,
                                               .destroy = shortcut_destroy};

static int new_shortcut(struct directory *from, struct directory *ancestor, const char *below,
                        struct object **out)
{
    struct buffer target = {};
    for (const struct directory *step = from; step != ancestor; step = step->parent)
        buffer_append_text(&target, "../");
    size_t climb = target.size;
    buffer_append_text(&target, *below ? below : ".");
    int status = buffer_text(&target) ? object_new(sizeof(struct shortcut), &shortcut_ops,
                                                   OBJECT_LINK, from->object.file, out)
                                      : -ENOMEM;
    if (status < 0) {
        buffer_free(&target);
        return status;
    }
    struct shortcut *shortcut = (struct shortcut *)*out;
    shortcut->object.target = target.data;
    shortcut->ancestor = object_ref(&ancestor->object);
    shortcut->below = target.data + (*below ? climb : target.size);
    return 0;
}

/* A symlink stays one if its target can be reached from a directory on the way here. Only a target
 * in a new tree is shown in its place, so every walk ends. */
static int open_linked_directory(struct directory *from, struct file *target, struct object **out)
{
    for (struct directory *ancestor = from; ancestor; ancestor = ancestor->parent) {
        const char *below = path_below(ancestor->object.file->path, target->path);
        if (below)
            return new_shortcut(from, ancestor, below, out);
    }
    return new_directory(target, from, out);
}

static int enter_hdf5(struct file *file, void *, struct object **root)
{
    hdf5_anticipate(file);
    return detect_open_hdf5(file, root);
}

static int enter_table(struct file *file, void *path, struct object **root)
{
    return detect_open(file, path, root);
}

static int open_regular(struct file *file, struct object **out)
{
    int is_hdf5 = detect_is_hdf5(file);
    if (is_hdf5 < 0)
        return error_is_transient(is_hdf5) ? is_hdf5 : object_of_error(file, out);
    if (is_hdf5)
        return lazy_group(file, (struct opener){.open = enter_hdf5}, out);

    struct array *bytes;
    uint64_t size = (uint64_t)file->stat.st_size;
    TRY(stored_array(file, 0, dtype_number(DTYPE_UINT, 1), 1, &size, &bytes));
    int status = object_of_array(OBJECT_FILE, file, bytes, out);
    array_unref(bytes);
    return status;
}

static int open_entry(struct directory *directory, const struct entry *entry, struct object **out)
{
    struct file *here = directory->object.file;
    if (!entry->file)
        return entry->is_symlink ? object_of_dead_link(here, out) : object_of_error(here, out);
    if (!S_ISDIR(entry->file->stat.st_mode))
        return open_regular(entry->file, out);
    return entry->is_symlink ? open_linked_directory(directory, entry->file, out)
                             : new_directory(entry->file, directory, out);
}

static int open_as_table(const struct entry *entry, struct object **out)
{
    if (!entry->file)
        return -ENOENT;
    if (S_ISDIR(entry->file->stat.st_mode))
        return fail(ENOENT, "%s is a directory, not a table", basename(entry->path));
    char *path = format_text("%s", entry->path);
    return path ? lazy_group(entry->file, (struct opener){enter_table, free, path}, out) : -ENOMEM;
}

static int directory_open_member(struct object *group, struct span name, struct object **out)
{
    struct entry entry;
    int status = find_entry(group->file, name, &entry);
    bool is_table = status == -ENOENT && span_ends_with(name, TABLE_SUFFIX);
    if (is_table) {
        name.size -= strlen(TABLE_SUFFIX);
        status = find_entry(group->file, name, &entry);
    }
    TRY(status);
    status =
        is_table ? open_as_table(&entry, out) : open_entry((struct directory *)group, &entry, out);
    file_unref(entry.file);
    return status;
}

static void directory_destroy(struct object *group)
{
    object_unref((struct object *)((struct directory *)group)->parent);
}

static int new_directory(struct file *file, struct directory *parent, struct object **out)
{
    static const struct object_ops ops = {
        .list = directory_list,
        .open_member = directory_open_member,
        .destroy = directory_destroy,
    };
    TRY(object_new(sizeof(struct directory), &ops, OBJECT_GROUP, file, out));
    (*out)->is_root = !parent;
    if (parent)
        ((struct directory *)*out)->parent = (struct directory *)object_ref(&parent->object);
    return 0;
}

int mirror_open(struct file *file, struct object **out)
{
    DIR *stream;
    TRY(open_stream(file, &stream));
    closedir(stream);
    return new_directory(file, nullptr, out);
}
