/* ahead.c: answers for the next files of a directory, fetched before its reader gets to them.
 *
 * Opening a file costs libhdf5 more than all the rest of a small read. So one request has a worker
 * play the reader's script on a batch of files. An answer serves only the very call that it was
 * made for, and whatever fails here is asked again alone: a wrong guess costs nothing but time. */
#include "hdf5/ahead.h"

#include "base/clock.h"
#include "base/threads.h"
#include "hdf5/hdf5_source.h"
#include "hdf5/script.h"
#include "hdf5/workers.h"
#include "source/handles.h"
#include "source/walk.h"

/* One file that hangs its worker must not hold up the reader of the others. */
#define BATCH_PATIENCE (250 * MILLISECOND)

enum {
    BATCHES_AHEAD = 3,
    /* The handle pool must keep a file from when it is guessed until it is read, while as many
     * files are opened ahead of it as are read behind it. */
    HANDLES_PER_BATCH_MEMBER = 2 * (BATCHES_AHEAD + 1)
};

struct batch {
    struct refs refs;
    const struct settings *settings;
    size_t path_count;
    char *paths[MAX_REQUEST_FILES];
    int64_t deadline; /* 0 until a reader waits */
    bool is_done;     /* before that, the rest belongs to the thread that fetches */
    size_t file_count;
    struct file *files[MAX_REQUEST_FILES];
    struct span answers[MAX_REQUEST_FILES]; /* in `reply` */
    struct buffer reply;
};

static struct {
    pthread_mutex_t walk_lock; /* apart, since a listing is made under it */
    struct walk walk;
    pthread_mutex_t lock;
    pthread_cond_t fetched;
    atomic_size_t started;
    struct batch *ring[BATCHES_AHEAD + 2];
} ahead = {.walk_lock = PTHREAD_MUTEX_INITIALIZER,
           .lock = PTHREAD_MUTEX_INITIALIZER,
           .fetched = PTHREAD_COND_INITIALIZER};

static void batch_unref(struct batch *batch)
{
    if (!batch || !refs_drop(&batch->refs))
        return;
    for (size_t i = 0; i < batch->path_count; i++)
        free(batch->paths[i]);
    for (size_t i = 0; i < batch->file_count; i++)
        file_unref(batch->files[i]);
    buffer_free(&batch->reply);
    free(batch);
}

static void open_files(struct batch *batch)
{
    for (size_t i = 0; i < batch->path_count; i++) {
        struct file *file;
        if (file_open_canonical(batch->settings, batch->paths[i], &file) < 0)
            continue;
        if (S_ISREG(file->stat.st_mode) && hdf5_detect(file) > 0)
            batch->files[batch->file_count++] = file;
        else
            file_unref(file);
    }
}

static int ask_worker(struct batch *batch, const struct buffer *script)
{
    TRY(buffer_status(script));
    struct worker *worker;
    TRY(workers_take(batch->files[0], &worker));
    struct errand errand = {REQUEST_PLAY, batch->files, batch->file_count, buffer_span(script)};
    enum loss loss;
    int status = worker_ask(worker, errand, &batch->reply, &loss);
    workers_give_back(worker);
    return status;
}

static void fetch(void *context)
{
    struct batch *batch = context;
    struct buffer script = {};
    script_put(&script);
    open_files(batch);
    if (batch->file_count > 0 && ask_worker(batch, &script) == 0) {
        struct wire in = wire_of(buffer_span(&batch->reply));
        if (wire_take_outcome(&in) == 0)
            for (size_t i = 0; i < batch->file_count; i++)
                batch->answers[i] = wire_take_span(&in);
    }
    buffer_free(&script);
    pthread_mutex_lock(&ahead.lock);
    batch->is_done = true;
    pthread_mutex_unlock(&ahead.lock);
    pthread_cond_broadcast(&ahead.fetched);
    batch_unref(batch);
}

static void replace_oldest(struct batch *batch)
{
    pthread_mutex_lock(&ahead.lock);
    struct batch **slot = &ahead.ring[ahead.started++ % COUNT_OF(ahead.ring)];
    struct batch *oldest = *slot;
    *slot = batch;
    pthread_mutex_unlock(&ahead.lock);
    batch_unref(oldest);
}

/* Called with the walk's lock held. False if there is nothing more to fetch just now. */
static bool start_batch(const struct settings *settings)
{
    size_t size = MIN(MAX_REQUEST_FILES, handles_most_open() / HANDLES_PER_BATCH_MEMBER);
    struct batch *batch = allocate(1, sizeof *batch);
    if (!batch)
        return false;
    batch->settings = settings;
    batch->path_count = walk_guess(&ahead.walk, size, size * BATCHES_AHEAD, batch->paths);
    refs_take(&batch->refs);
    if (batch->path_count > 0 && threads_submit(fetch, batch)) {
        replace_oldest(batch);
        return true;
    }
    batch_unref(batch);
    batch_unref(batch);
    return false;
}

/* These two are called with the lock held. */

static struct batch *find_unfinished(const char *path)
{
    for (size_t slot = 0; slot < COUNT_OF(ahead.ring); slot++) {
        struct batch *batch = ahead.ring[slot];
        for (size_t i = 0; batch && !batch->is_done && i < batch->path_count; i++)
            if (strcmp(batch->paths[i], path) == 0)
                return batch;
    }
    return nullptr;
}

static struct span find_answers(const struct file *file)
{
    for (size_t slot = 0; slot < COUNT_OF(ahead.ring); slot++) {
        const struct batch *batch = ahead.ring[slot];
        for (size_t i = 0; batch && batch->is_done && i < batch->file_count; i++)
            if (batch->files[i] == file)
                return batch->answers[i];
    }
    return (struct span){};
}

static void await_batch(const char *path)
{
    pthread_mutex_lock(&ahead.lock);
    for (struct batch *batch; (batch = find_unfinished(path));) {
        int64_t now = clock_now();
        if (batch->deadline == 0)
            batch->deadline = now + BATCH_PATIENCE;
        if (now >= batch->deadline)
            break;
        clock_wait(&ahead.fetched, &ahead.lock, batch->deadline - now);
    }
    pthread_mutex_unlock(&ahead.lock);
}

void hdf5_anticipate(const struct file *file)
{
    script_enter(file);
    pthread_mutex_lock(&ahead.walk_lock);
    walk_enter(&ahead.walk, file->path);
    while (start_batch(file->settings)) {
    }
    pthread_mutex_unlock(&ahead.walk_lock);
    await_batch(file->path);
}

bool ahead_has(const struct file *file)
{
    if (ahead.started == 0)
        return false;
    pthread_mutex_lock(&ahead.lock);
    bool has_answers = find_answers(file).size > 0;
    pthread_mutex_unlock(&ahead.lock);
    return has_answers;
}

bool ahead_answer(struct call *call)
{
    if (ahead.started == 0)
        return false;
    bool is_found = false;
    pthread_mutex_lock(&ahead.lock);
    struct wire in = wire_of(find_answers(call->file));
    while (!is_found && !in.failed && wire_left(&in) > 0) {
        uint64_t kind = wire_take(&in);
        struct span arguments = wire_take_span(&in);
        struct span reply = wire_take_span(&in);
        is_found = kind == call->kind && span_equal(arguments, buffer_span(&call->arguments));
        if (is_found)
            buffer_append(&call->message, reply.data, reply.size);
    }
    pthread_mutex_unlock(&ahead.lock);
    return is_found;
}

void ahead_stop(void)
{
    pthread_mutex_lock(&ahead.walk_lock);
    walk_free(&ahead.walk);
    for (size_t slot = 0; slot < COUNT_OF(ahead.ring); slot++)
        replace_oldest(nullptr);
    pthread_mutex_unlock(&ahead.walk_lock);
    script_forget();
}
