#include "base/log.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>
#include <time.h>

enum {
    KEPT_LINES = 100,
    /* A damaged dataset fails page by page, which must not flood the system's log. */
    MOST_SENT_EACH_SECOND = 20
};

struct line {
    time_t time;
    uint64_t repeats;
    char text[ERROR_TEXT_SIZE];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct line lines[KEPT_LINES];
static size_t written;
static _Atomic enum log_sink destination;

void log_configure(enum log_sink sink)
{
    destination = sink;
    if (sink == LOG_TO_SYSLOG)
        openlog("slabfs", LOG_PID, LOG_USER);
}

/* True if the line should also be sent on. */
static bool remember(const char *text)
{
    time_t now = time(nullptr);
    struct line *last = &lines[(written + KEPT_LINES - 1) % KEPT_LINES];
    if (written > 0 && strcmp(last->text, text) == 0) {
        last->time = now;
        last->repeats++;
        return false;
    }
    bool is_flood = lines[(written + KEPT_LINES - MOST_SENT_EACH_SECOND) % KEPT_LINES].time == now;
    struct line *line = &lines[written++ % KEPT_LINES];
    line->time = now;
    line->repeats = 0;
    (void)snprintf(line->text, sizeof line->text, "%s", text);
    return !is_flood || destination == LOG_TO_STDERR;
}

void log_line(const char *format, ...)
{
    char text[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_make_printable(text);

    pthread_mutex_lock(&lock);
    bool send = remember(text);
    pthread_mutex_unlock(&lock);
    if (send && destination == LOG_TO_SYSLOG)
        syslog(LOG_WARNING, "%s", text);
    else if (send)
        (void)fprintf(stderr, "slabfs: %s\n", text);
}

void log_append_recent(struct buffer *out)
{
    pthread_mutex_lock(&lock);
    for (size_t i = written - MIN(written, KEPT_LINES); i < written; i++) {
        const struct line *line = &lines[i % KEPT_LINES];
        struct tm utc;
        char stamp[32];
        (void)strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&line->time, &utc));
        buffer_printf(out, "%s %s", stamp, line->text);
        if (line->repeats)
            buffer_printf(out, " (%" PRIu64 " times)", line->repeats + 1);
        buffer_append_byte(out, '\n');
    }
    pthread_mutex_unlock(&lock);
}
