/* progress.c: draws and erases the line of progress. */
#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#define ERASE_LINE "\r\033[K"

enum {
    /* A line that wraps cannot be erased. */
    SUBJECT_ROOM = 44
};

void progress_start(struct progress *progress, const char *activity, const char *subject,
                    uint64_t total)
{
    *progress = (struct progress){.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .activity = activity,
                                  .subject = subject,
                                  .total = total,
                                  .next_drawing = clock_now() + SECOND};
}

static void draw(const struct progress *progress)
{
    /* The subject may be a stranger's file name, which must not steer the terminal. */
    char subject[SUBJECT_ROOM] = {};
    for (size_t i = 0; i + 1 < sizeof subject && progress->subject[i]; i++) {
        char byte = progress->subject[i];
        subject[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
    }
    double done = (double)progress->done;
    double total = (double)progress->total;
    (void)fprintf(stderr, ERASE_LINE "slabfs: %s %s: %.0f%s", progress->activity, subject,
                  progress->total ? 100 * MIN(done / total, 1) : done / MIB,
                  progress->total ? "%" : " MiB");
}

void progress_add(struct progress *progress, uint64_t amount)
{
    int64_t now = clock_now();
    pthread_mutex_lock(&progress->lock);
    progress->done += amount;
    if (now >= progress->next_drawing) {
        progress->next_drawing = now + SECOND / 5;
        if (isatty(STDERR_FILENO)) {
            draw(progress);
            progress->is_drawn = true;
        }
    }
    pthread_mutex_unlock(&progress->lock);
}

void progress_finish(struct progress *progress)
{
    if (progress->is_drawn)
        (void)fputs(ERASE_LINE, stderr);
    pthread_mutex_destroy(&progress->lock);
}
