/* walk.c: guesses which files of a directory a reader will take next. */
#include "source/walk.h"

#include <dirent.h>
#include <sys/stat.h>

/* Listing this much of a directory costs about as much as entering one file. */
#define LISTED_BYTES_PER_FILE (8 * KIB)

enum {
    FEWEST_BEFORE_LISTING = 8,
    /* Files of other kinds lie in between, and parallel readers overtake each other. */
    LONGEST_STEP = 4,
    GUESSES_PER_STEP = 2
};

struct walk_entry {
    uint32_t places[WALK_ORDERS];
    char name[];
};

static const char *name_at(const void *place)
{
    return (*(struct walk_entry *const *)place)->name;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(name_at(a), name_at(b));
}

static int compare_numbered(const void *a, const void *b)
{
    return strverscmp(name_at(a), name_at(b));
}

static int compare_with_name(const void *name, const void *place)
{
    return strcmp(name, name_at(place));
}

/* Leaving out symlinks keeps every path canonical, and inside the directory. */
static void list_regular_files(struct walk *walk, DIR *stream, struct buffer *entries)
{
    for (const struct dirent *found; (found = readdir(stream));) {
        if (found->d_type != DT_REG)
            continue;
        size_t size = strlen(found->d_name) + 1;
        struct walk_entry *entry = arena_allocate(&walk->memory, sizeof *entry + size);
        if (!entry)
            return;
        memcpy(entry->name, found->d_name, size);
        buffer_append(entries, &entry, sizeof(struct walk_entry *));
    }
}

static void lay_courses(struct walk *walk, struct span listed)
{
    static int (*const comparisons[WALK_ORDERS])(const void *, const void *) = {
        [WALK_SORTED] = compare_names, [WALK_NUMBERED] = compare_numbered};
    size_t count = listed.size / sizeof(struct walk_entry *);
    for (int order = 0; order < WALK_ORDERS; order++) {
        struct walk_entry **entries = arena_copy(&walk->memory, listed.data, listed.size);
        if (!entries)
            return;
        if (comparisons[order])
            qsort(entries, count, sizeof(struct walk_entry *), comparisons[order]);
        for (size_t place = 0; place < count; place++)
            entries[place]->places[order] = (uint32_t)place;
        walk->courses[order].entries = entries;
    }
    walk->count = count;
}

/* After a failure there are just fewer guesses, or none. */
static void list_directory(struct walk *walk)
{
    DIR *stream = opendir(walk->directory);
    if (!stream)
        return;
    struct buffer entries = {};
    list_regular_files(walk, stream, &entries);
    closedir(stream);
    if (entries.size > 0)
        lay_courses(walk, buffer_span(&entries));
    buffer_free(&entries);
}

static void list_if_worthwhile(struct walk *walk)
{
    struct stat directory;
    if (walk->entered == FEWEST_BEFORE_LISTING && stat(walk->directory, &directory) == 0)
        walk->listed_at = MAX(walk->entered, (size_t)directory.st_size / LISTED_BYTES_PER_FILE);
    if (walk->entered == walk->listed_at)
        list_directory(walk);
}

static void step_to(struct walk *walk, const struct walk_entry *entry)
{
    enum walk_order before = walk->order;
    for (int order = 0; order < WALK_ORDERS; order++) {
        struct walk_course *course = &walk->courses[order];
        size_t place = entry->places[order];
        bool is_near = MAX(place, course->latest) - MIN(place, course->latest) <= LONGEST_STEP;
        course->streak = is_near ? course->streak + 1 : 0;
        course->latest = place;
    }
    for (int order = 0; order < WALK_ORDERS; order++)
        if (walk->courses[order].streak > walk->courses[walk->order].streak)
            walk->order = order;
    const struct walk_course *course = &walk->courses[walk->order];
    if (walk->order != before || course->streak == 0 || walk->next <= course->latest)
        walk->next = course->latest + 1;
}

void walk_enter(struct walk *walk, const char *path)
{
    const char *name = basename(path);
    struct span directory = {path, (size_t)(name - path)};
    if (!walk->directory || !span_is(directory, walk->directory)) {
        walk_free(walk);
        if (!(walk->directory = copy_text(directory.data, directory.size)))
            return;
    }
    walk->entered++;
    list_if_worthwhile(walk);
    if (walk->count == 0)
        return;
    struct walk_entry **found = bsearch(name, walk->courses[WALK_SORTED].entries, walk->count,
                                        sizeof(struct walk_entry *), compare_with_name);
    if (found)
        step_to(walk, *found);
}

size_t walk_guess(struct walk *walk, size_t count, size_t most_ahead, char **paths)
{
    const struct walk_course *course = &walk->courses[walk->order];
    size_t end = course->latest + 1 + MIN(most_ahead, course->streak * GUESSES_PER_STEP);
    if (walk->next + count > end)
        return 0;
    size_t guessed = 0;
    for (; guessed < count && walk->next < walk->count; guessed++, walk->next++) {
        paths[guessed] = format_text("%s%s", walk->directory, course->entries[walk->next]->name);
        if (!paths[guessed])
            break;
    }
    return guessed;
}

void walk_free(struct walk *walk)
{
    free(walk->directory);
    arena_free(&walk->memory);
    *walk = (struct walk){};
}
