#include "source/confine.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_SYMLINKS = 40
};

const char *path_below(const char *directory, const char *path)
{
    size_t size = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    if (strncmp(path, directory, size) != 0 || (path[size] != '/' && path[size] != '\0'))
        return nullptr;
    return path + size + (path[size] == '/');
}

/* Whether the way from `directory` down to `path` exists, and has no hidden name. */
static bool is_visible_from(const char *directory, const char *path)
{
    const char *way = path_below(directory, path);
    return way && way[0] != '.' && !strstr(way, "/.");
}

static int join(char *out, const char *directory, const char *name, size_t name_size)
{
    const char *slash = directory[0] && strcmp(directory, "/") != 0 ? "/" : "";
    char joined[PATH_MAX];
    if (snprintf(joined, PATH_MAX, "%s%s%.*s", directory, slash, (int)MIN(name_size, PATH_MAX),
                 name) >= PATH_MAX)
        return fail(ENAMETOOLONG, "the path is too long");
    memcpy(out, joined, strlen(joined) + 1);
    return 0;
}

static void cut_last_name(char *path)
{
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
}

/* Follows `name` from the canonical directory in `path`, as realpath would, except that it never
 * steps into our own mount, where the request would wait for itself. */
static int resolve(const struct settings *settings, char *path, const char *name)
{
    char pending[PATH_MAX];
    TRY(join(pending, "", name, strlen(name)));
    int symlinks = 0;
    for (const char *rest = pending; *rest;) {
        if (rest == pending && *rest == '/')
            memcpy(path, "/", 2);
        const char *step = rest + strspn(rest, "/");
        size_t size = strcspn(step, "/");
        rest = step + size;
        if (size <= 2 && strncmp(step, "..", size) == 0) {
            if (size == 2)
                cut_last_name(path);
            continue;
        }
        TRY(join(path, path, step, size));
        if (settings->mountpoint && path_below(settings->mountpoint, path))
            return fail(EDEADLK, "it leads into the mount itself");
        char target[PATH_MAX];
        ssize_t target_size = readlink(path, target, sizeof target - 1);
        if (target_size < 0 && errno == EINVAL)
            continue;
        if (target_size < 0)
            return error_negate(errno);
        if (++symlinks > MOST_SYMLINKS)
            return -ELOOP;
        target[target_size] = '\0';
        cut_last_name(path);
        TRY(join(pending, target, rest, strlen(rest)));
        rest = pending;
    }
    return 0;
}

/* Whether everyone who may read `from` has the permission `bit`, given for others, on `target`. */
static bool grants_as_widely(const struct stat *target, mode_t bit, const struct stat *from)
{
    if (target->st_mode & bit)
        return true;
    if (from->st_mode & S_IROTH)
        return false;
    bool group_may = target->st_gid == from->st_gid && (target->st_mode & bit << 3);
    bool owner_may = target->st_uid == from->st_uid || from->st_uid == 0 || group_may;
    return (group_may || !(from->st_mode & S_IRGRP)) && owner_may;
}

/* The file itself and each directory that it does not share with `from` must let them through. */
static bool is_as_readable(const struct file *from, const struct file *target)
{
    char path[PATH_MAX];
    memcpy(path, target->path, strlen(target->path) + 1);
    bool is_readable = grants_as_widely(&target->stat, S_IROTH, &from->stat);
    for (cut_last_name(path); is_readable && !path_below(path, from->path); cut_last_name(path)) {
        struct stat directory;
        is_readable =
            stat(path, &directory) == 0 && grants_as_widely(&directory, S_IXOTH, &from->stat);
    }
    return is_readable;
}

/* The refusals do not tell whether the path exists. */
static int check_place(const struct file *from, const char *path)
{
    const struct settings *settings = from->settings;
    /* A file in a hidden directory may name its neighbours there. */
    char home[PATH_MAX];
    memcpy(home, from->path, strlen(from->path) + 1);
    if (!S_ISDIR(from->stat.st_mode))
        cut_last_name(home);
    bool is_inside = false;
    for (size_t i = 0; i < settings->allowed_root_count; i++) {
        const char *root = settings->allowed_roots[i];
        is_inside |= path_below(root, path) != nullptr;
        if (is_visible_from(root, path) || (is_inside && is_visible_from(home, path)))
            return 0;
    }
    if (is_inside)
        return fail(EACCES, "it is hidden, or lies in a hidden directory");
    return fail(EACCES, "it lies outside the source's directory; --allow-outside DIR permits that");
}

/* Resolves `name` from `directory` and opens it if the rules allow. `given` is the unresolved path,
 * or empty where even asking about that would enter the mount. With `is_ours`, the name is not a
 * source's choice, so its place matters only if it is a symlink. */
static int open_checked(struct file *from, const char *directory, const char *name, bool is_ours,
                        char *given, struct file **out)
{
    char path[PATH_MAX];
    given[0] = '\0';
    TRY(join(path, "", directory, strlen(directory)));
    int status = resolve(from->settings, path, name);
    if (status == -EDEADLK || status == -ENAMETOOLONG)
        return fail(EACCES, "it leads into the mount itself, or its path is too long");
    TRY(join(given, name[0] == '/' ? "" : directory, name, strlen(name)));
    if (!is_ours || strcmp(path, given) != 0)
        TRY(check_place(from, path));
    if (status < 0) {
        error_set("%s", status == -ENOENT ? "it is missing" : strerror(-status));
        return status;
    }
    TRY(file_open_canonical(from->settings, path, out));
    if (is_as_readable(from->origin, *out))
        return 0;
    file_unref(*out);
    return fail(EACCES, "fewer users may read it than may read the file that names it");
}

static int open_named(struct file *from, const char *directory, const char *name, bool is_ours,
                      struct file **out)
{
    char given[PATH_MAX];
    struct file *found = nullptr;
    int status = open_checked(from, directory, name, is_ours, given, &found);
    if (status < 0)
        found = nullptr;
    else if (!S_ISREG(found->stat.st_mode))
        status = fail(EACCES, "it is not a regular file");
    if (given[0] && !error_is_transient(status) && file_depend_on_version(from, given, found) < 0)
        status = -ENOMEM;
    if (status < 0)
        file_unref(found);
    else
        *out = found;
    return status;
}

int confine_open(struct file *from, const char *name, struct file **out)
{
    char directory[PATH_MAX];
    memcpy(directory, from->path, strlen(from->path) + 1);
    cut_last_name(directory);
    int status = open_named(from, directory, name, false, out);
    /* Where the absolute path exists, it is the file meant, even if we may not show it. */
    char path[PATH_MAX] = "/";
    if (status < 0 && !error_is_transient(status) && name[0] == '/' &&
        resolve(from->settings, path, name) < 0)
        status = open_named(from, directory, strrchr(name, '/') + 1, false, out);
    return fail_within(status, "%s", name);
}

int confine_open_beside(struct file *from, const char *directory, const char *name,
                        struct file **out)
{
    return fail_within(open_named(from, directory, name, true, out), "%s", name);
}

int confine_open_symlink(struct file *directory, const char *name, struct file **out)
{
    char given[PATH_MAX];
    return fail_within(open_checked(directory, directory->path, name, false, given, out), "%s",
                       name);
}
