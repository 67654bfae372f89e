/* siblings.c: one task that leaves the descriptions of the next groups' members in the cache. */
#include "hdf5/siblings.h"

#include "base/threads.h"
#include "base/work.h"
#include "hdf5/objects.h"

enum {
    SIBLINGS_AHEAD = 5,
    /* A reader who has caught up describes these itself, with another worker. */
    LEFT_TO_READER = 2
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* also for every roster's `walk` */

/* There is only one, so that a damaged group that nobody asked for leaves the reader a worker. */
static struct {
    struct file *file; /* nullptr while it is not running */
    struct roster *roster;
} task;

/* The reader meets a failure again, and reports it. */
static void prepare(const struct roster_entry *entry)
{
    struct object *object = nullptr;
    if (entry->kind == LINK_HARD && objects_open_address(task.file, entry->address, &object) == 0)
        (void)group_prepare_walk(object);
    object_unref(object);
}

/* Called with the lock held, which it drops. */
static void end_task(void)
{
    struct file *file = task.file;
    roster_unref(task.roster);
    task.file = nullptr;
    pthread_mutex_unlock(&lock);
    file_unref(file);
}

static void run_task(void *)
{
    struct roster_walk *walk = &task.roster->walk;
    pthread_mutex_lock(&lock);
    while (walk->prepared_end < walk->expected_end && work_check() == 0) {
        const struct roster_entry *entry = &task.roster->entries[walk->prepared_end++];
        pthread_mutex_unlock(&lock);
        prepare(entry);
        pthread_mutex_lock(&lock);
    }
    end_task();
}

void siblings_note_walk(struct file *file, struct sibling group)
{
    if (!group.roster)
        return;
    struct roster_walk *walk = &group.roster->walk;
    size_t next = group.position + 1;
    pthread_mutex_lock(&lock);
    if (group.position > 0 && group.position == walk->walked_end)
        *walk = (struct roster_walk){next, MAX(next + LEFT_TO_READER, walk->prepared_end),
                                     MIN(next + SIBLINGS_AHEAD, group.roster->count)};
    else
        *walk = (struct roster_walk){.walked_end = next};
    bool starts = !task.file && walk->prepared_end < walk->expected_end;
    if (starts) {
        task.file = file_ref(file);
        task.roster = roster_ref(group.roster);
    }
    pthread_mutex_unlock(&lock);
    if (starts && !threads_submit(run_task, nullptr)) {
        pthread_mutex_lock(&lock);
        end_task();
    }
}

bool siblings_expect(struct sibling group)
{
    if (!group.roster)
        return false;
    const struct roster_walk *walk = &group.roster->walk;
    pthread_mutex_lock(&lock);
    bool is_next = group.position == walk->walked_end && group.position < walk->expected_end;
    pthread_mutex_unlock(&lock);
    return is_next;
}
