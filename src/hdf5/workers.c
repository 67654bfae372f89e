/* workers.c: the pool of worker processes, and which files each of them holds. */
#include "hdf5/workers.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/threads.h"
#include "base/work.h"
#include "source/handles.h"

/* A worker in use learns of closed files with its next request, which costs nothing. */
#define CLOSING_DELAY (20 * MILLISECOND)

enum {
    FEWEST_WORKERS = 2, /* so that one stuck file does not hold up the others */
    MOST_WORKERS = 8,
    MOST_ERRORS = 1000
};

struct worker {
    struct peer peer; /* for whoever has taken it */
    unsigned errors;  /* the same */
    bool is_taken;
    bool is_running; /* as of when it was given back */
    int64_t given_back_at;
    struct buffer held;    /* serials of the files whose descriptors it has */
    size_t unwanted_count; /* the first so many of those are to be closed */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t given_back, unwanted, stopping;
    struct worker workers[MOST_WORKERS];
    pthread_t closer;
    bool has_closer, is_stopping;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .given_back = PTHREAD_COND_INITIALIZER,
          .unwanted = PTHREAD_COND_INITIALIZER,
          .stopping = PTHREAD_COND_INITIALIZER};

static uint64_t *find_held(const struct worker *worker, uint64_t serial)
{
    uint64_t *serials = (uint64_t *)worker->held.data;
    for (size_t i = worker->held.size / sizeof serial; i > worker->unwanted_count; i--)
        if (serials[i - 1] == serial)
            return &serials[i - 1];
    return nullptr;
}

static void note_closed(uint64_t serial)
{
    pthread_mutex_lock(&pool.lock);
    for (struct worker *worker = pool.workers; worker < pool.workers + MOST_WORKERS; worker++) {
        uint64_t *held = find_held(worker, serial);
        if (!held)
            continue;
        uint64_t *first_wanted = (uint64_t *)worker->held.data + worker->unwanted_count++;
        *held = *first_wanted;
        *first_wanted = serial;
        pthread_cond_signal(&pool.unwanted);
    }
    pthread_mutex_unlock(&pool.lock);
}

/* Called with the lock held. Leaves in `descriptors` only those that the worker lacks, and -1. */
static int put_request(struct worker *worker, struct errand errand, int *descriptors,
                       struct buffer *request)
{
    size_t unwanted = worker->unwanted_count;
    uint64_t *serials = (uint64_t *)worker->held.data;
    wire_put(request, unwanted);
    for (size_t i = 0; i < unwanted; i++)
        wire_put(request, serials[i]);
    if (unwanted > 0) {
        worker->held.size -= unwanted * sizeof *serials;
        memmove(serials, serials + unwanted, worker->held.size);
        worker->unwanted_count = 0;
    }
    wire_put(request, errand.kind);
    wire_put(request, errand.file_count);
    for (size_t i = 0; i < errand.file_count; i++) {
        uint64_t serial = errand.files[i]->serial;
        if (find_held(worker, serial))
            descriptors[i] = -1;
        else
            buffer_append(&worker->held, &serial, sizeof serial);
        wire_put(request, serial);
        wire_put(request, descriptors[i] >= 0);
    }
    buffer_append(request, errand.rest.data, errand.rest.size);
    TRY(buffer_status(request));
    return buffer_status(&worker->held);
}

static void forget_files(struct worker *worker)
{
    pthread_mutex_lock(&pool.lock);
    buffer_free(&worker->held);
    worker->unwanted_count = 0;
    pthread_mutex_unlock(&pool.lock);
}

static int exchange(struct worker *worker, struct errand errand, int *descriptors,
                    struct buffer *reply)
{
    struct buffer request = {};
    pthread_mutex_lock(&pool.lock);
    int status = put_request(worker, errand, descriptors, &request);
    pthread_mutex_unlock(&pool.lock);
    for (size_t i = 0; i < errand.file_count && status == 0; i++)
        if (descriptors[i] >= 0)
            status = channel_send_descriptor(worker->peer.process.socket, descriptors[i]);
    if (status == 0)
        status = peer_exchange(&worker->peer, buffer_span(&request), reply);
    buffer_free(&request);
    if (status < 0) {
        peer_abandon(&worker->peer);
        forget_files(worker);
    }
    return status;
}

/* For the requests that concern no file. A worker lost on the way has closed everything too. */
static void tell(struct worker *worker, enum request_kind kind)
{
    struct buffer reply = {};
    exchange(worker, (struct errand){.kind = kind}, nullptr, &reply);
    buffer_free(&reply);
}

static void retire(struct worker *worker)
{
    if (worker->peer.process.pid != 0)
        tell(worker, REQUEST_EXIT);
    if (worker->peer.process.pid != 0)
        peer_finish(&worker->peer);
    forget_files(worker);
    worker->errors = 0;
}

void worker_note_error(struct worker *worker)
{
    if (++worker->errors < MOST_ERRORS)
        return;
    char cause[ERROR_TEXT_SIZE];
    snprintf(cause, sizeof cause, "%s", error_text());
    retire(worker);
    error_set("%s", cause);
}

/* Called with the lock held, which it drops for a while. Returns whether any file is still to be
 * closed. */
static bool close_in_idle_workers(void)
{
    bool is_any_left = false;
    for (struct worker *worker = pool.workers; worker < pool.workers + MOST_WORKERS; worker++) {
        if (worker->unwanted_count == 0)
            continue;
        is_any_left = true;
        if (worker->is_taken || clock_now() - worker->given_back_at < CLOSING_DELAY)
            continue;
        worker->is_taken = true;
        pthread_mutex_unlock(&pool.lock);
        tell(worker, REQUEST_NOTHING);
        workers_give_back(worker);
        pthread_mutex_lock(&pool.lock);
    }
    return is_any_left;
}

static void *run_closer(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (!pool.is_stopping) {
        if (!close_in_idle_workers())
            pthread_cond_wait(&pool.unwanted, &pool.lock);
        if (!pool.is_stopping)
            clock_wait(&pool.stopping, &pool.lock, CLOSING_DELAY);
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

static int start_closer(void)
{
    int status = 0;
    pthread_mutex_lock(&pool.lock);
    if (!pool.has_closer) {
        status = threads_spawn(&pool.closer, run_closer, nullptr);
        pool.has_closer = status == 0;
        handles_on_close(note_closed);
    }
    pthread_mutex_unlock(&pool.lock);
    return status;
}

int worker_ask(struct worker *worker, struct errand errand, struct buffer *reply, enum loss *loss)
{
    *loss = LOSS_BY_US;
    if (worker->peer.process.pid == 0)
        TRY(peer_start(&worker->peer));
    TRY(start_closer()); /* while the process starts */
    int descriptors[MAX_REQUEST_FILES];
    size_t borrowed = 0;
    int status = 0;
    while (borrowed < errand.file_count && (status = file_borrow(errand.files[borrowed])) >= 0)
        descriptors[borrowed++] = status;
    if (status >= 0) {
        status = exchange(worker, errand, descriptors, reply);
        *loss = worker->peer.loss;
    }
    while (borrowed > 0)
        status = file_return(errand.files[--borrowed], status);
    if (status == -ESTALE)
        *loss = LOSS_BY_US;
    return status;
}

static struct worker *pick_idle(uint64_t serial)
{
    size_t count = MIN(MAX(threads_count(), FEWEST_WORKERS), MOST_WORKERS);
    struct worker *best = nullptr;
    for (struct worker *worker = pool.workers; worker < pool.workers + count; worker++) {
        if (worker->is_taken)
            continue;
        if (find_held(worker, serial))
            return worker;
        if (!best || (worker->is_running && !best->is_running))
            best = worker;
    }
    return best;
}

int workers_take(const struct file *file, struct worker **out)
{
    int status = work_check();
    pthread_mutex_lock(&pool.lock);
    while (status == 0 && !(*out = pick_idle(file->serial)))
        status = work_wait(&pool.given_back, &pool.lock);
    if (status == 0)
        (*out)->is_taken = true;
    pthread_mutex_unlock(&pool.lock);
    return status;
}

void workers_give_back(struct worker *worker)
{
    pthread_mutex_lock(&pool.lock);
    worker->is_taken = false;
    worker->is_running = worker->peer.process.pid != 0;
    worker->given_back_at = clock_now();
    pthread_cond_broadcast(&pool.given_back);
    pthread_mutex_unlock(&pool.lock);
}

static void stop_worker(struct worker *worker)
{
    pthread_mutex_lock(&pool.lock);
    while (worker->is_taken)
        pthread_cond_wait(&pool.given_back, &pool.lock);
    worker->is_taken = true;
    pthread_mutex_unlock(&pool.lock);
    retire(worker);
    workers_give_back(worker);
}

void workers_stop(void)
{
    pthread_mutex_lock(&pool.lock);
    bool had_closer = pool.has_closer;
    pool.is_stopping = true;
    pthread_cond_signal(&pool.stopping);
    pthread_cond_signal(&pool.unwanted);
    pthread_mutex_unlock(&pool.lock);
    if (had_closer)
        pthread_join(pool.closer, nullptr);
    for (size_t i = 0; i < MOST_WORKERS; i++)
        stop_worker(&pool.workers[i]);
    pthread_mutex_lock(&pool.lock);
    pool.has_closer = pool.is_stopping = false;
    pthread_mutex_unlock(&pool.lock);
}
