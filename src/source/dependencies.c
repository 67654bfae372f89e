/* dependencies.c: the other paths whose change makes a file out of date. */
#include <string.h>

#include "source/version.h"

enum {
    DEEPEST_DEPENDENCY = 64
};

/* The list only grows at its head, so it can be walked without the lock. */
struct dependency {
    struct map_link link;
    struct dependency *older;
    struct stat stat;  /* zeroed if the path was missing */
    struct file *held; /* for its own dependencies; nullptr where that would close a cycle */
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t searches;

static struct dependencies *dependencies_of(struct file *file)
{
    return &version_of(file)->dependencies;
}

static struct stat stat_or_zero(const char *path)
{
    struct stat now;
    return stat(path, &now) == 0 ? now : (struct stat){};
}

bool dependencies_are_current(const struct dependencies *dependencies)
{
    for (struct dependency *other = dependencies->newest; other; other = other->older) {
        struct stat now = stat_or_zero(other->path);
        if (!file_same_version(&now, &other->stat) ||
            (other->held && dependencies_of(other->held)->newest && !file_is_current(other->held)))
            return false;
    }
    return true;
}

/* These two are called with the lock held. */

static bool leads_to(struct file *from, const struct file *goal, uint64_t search, int depth)
{
    if (from == goal || depth == DEEPEST_DEPENDENCY)
        return true;
    struct dependencies *dependencies = dependencies_of(from);
    if (dependencies->visited_by == search)
        return false;
    dependencies->visited_by = search;
    for (struct dependency *other = dependencies->newest; other; other = other->older)
        if (other->held && leads_to(other->held, goal, search, depth + 1))
            return true;
    return false;
}

static bool is_known(const struct dependencies *dependencies, const char *path, uint64_t hash)
{
    for (struct map_link *link = map_first(&dependencies->by_path, hash); link;
         link = map_next(link))
        if (strcmp(CONTAINER_OF(link, struct dependency, link)->path, path) == 0)
            return true;
    return false;
}

int file_depend_on_version(struct file *file, const char *path, struct file *found)
{
    struct dependencies *dependencies = dependencies_of(file);
    size_t size = strlen(path);
    struct dependency *dependency = allocate(1, sizeof *dependency + size + 1);
    if (!dependency)
        return -ENOMEM;
    memcpy(dependency->path, path, size + 1);
    dependency->stat = found ? found->stat : stat_or_zero(path);
    uint64_t hash = map_hash(path, size, 0);

    pthread_mutex_lock(&lock);
    bool is_new = strcmp(path, file->path) != 0 && !is_known(dependencies, path, hash);
    if (is_new) {
        if (found && !leads_to(found, file, ++searches, 0))
            dependency->held = file_ref(found);
        map_insert(&dependencies->by_path, &dependency->link, hash);
        dependency->older = dependencies->newest;
        dependencies->newest = dependency;
    }
    pthread_mutex_unlock(&lock);
    if (!is_new)
        free(dependency);
    return 0;
}

int file_depend_on(struct file *file, const char *path)
{
    return file_depend_on_version(file, path, nullptr);
}

static void free_dependency(struct map_link *link)
{
    struct dependency *dependency = CONTAINER_OF(link, struct dependency, link);
    file_unref(dependency->held);
    free(dependency);
}

void dependencies_free(struct dependencies *dependencies)
{
    map_clear(&dependencies->by_path, free_dependency);
}
