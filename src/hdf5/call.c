/* call.c: one request about an object, with a second try and a memory of what breaks workers. */
#include "hdf5/call.h"

#include <pthread.h>
#include <stdio.h>

#include "base/map.h"
#include "base/work.h"
#include "hdf5/ahead.h"
#include "hdf5/script.h"
#include "hdf5/workers.h"

enum {
    MOST_FAULTS = 256,
    CAUSE_SIZE = 120
};

/* The kernel repeats a failed read page by page, and each try would cost two more workers. */
static struct {
    pthread_mutex_t lock;
    atomic_size_t count; /* ever; the oldest are overwritten */
    struct fault {
        uint64_t serial, subject;
        char cause[CAUSE_SIZE];
    } list[MOST_FAULTS];
} faults = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A dataset's values are one subject, whichever of them are asked for. */
static uint64_t subject_of(const struct call *call)
{
    if (call->kind == REQUEST_READ || call->kind == REQUEST_LOCATE || call->kind == REQUEST_CONVERT)
        return map_hash(&call->address, sizeof call->address, REQUEST_READ);
    return map_hash(call->arguments.data, call->arguments.size, call->kind);
}

static int recall_fault(const struct call *call)
{
    if (atomic_load(&faults.count) == 0)
        return 0;
    uint64_t subject = subject_of(call);
    int status = 0;
    pthread_mutex_lock(&faults.lock);
    for (size_t i = 0; i < MOST_FAULTS && status == 0; i++)
        if (faults.list[i].serial == call->file->serial && faults.list[i].subject == subject)
            status = fail(EIO, "%s", faults.list[i].cause);
    pthread_mutex_unlock(&faults.lock);
    return status;
}

static void remember_fault(const struct call *call)
{
    pthread_mutex_lock(&faults.lock);
    struct fault *fault = &faults.list[atomic_fetch_add(&faults.count, 1) % MOST_FAULTS];
    fault->serial = call->file->serial;
    fault->subject = subject_of(call);
    snprintf(fault->cause, sizeof fault->cause, "%s", error_text());
    pthread_mutex_unlock(&faults.lock);
}

struct call call_begin(struct file *file, enum request_kind kind, uint64_t address)
{
    struct call call = {.file = file, .kind = kind, .address = address};
    wire_put(&call.arguments, address);
    return call;
}

static int ask(struct worker *worker, struct call *call, enum loss *loss)
{
    call->message.size = 0;
    struct errand errand = {call->kind, &call->file, 1, buffer_span(&call->arguments)};
    return worker_ask(worker, errand, &call->message, loss);
}

static int take_outcome(struct call *call)
{
    TRY(buffer_status(&call->message));
    script_note_call(call);
    call->reply = wire_of(buffer_span(&call->message));
    return wire_take_outcome(&call->reply);
}

int call_run(struct call *call)
{
    TRY(buffer_status(&call->arguments));
    if (ahead_answer(call))
        return take_outcome(call);
    call->broke_worker = recall_fault(call) < 0;
    if (call->broke_worker)
        return -EIO;
    TRY(work_check_patience());
    struct worker *worker;
    TRY(workers_take(call->file, &worker));
    enum loss loss;
    int status = ask(worker, call, &loss);
    /* The second try is in a new process, which an earlier file cannot have harmed. The members of
     * a batch get theirs one by one. */
    if (loss == LOSS_BY_OTHERS || (loss == LOSS_BY_FILE && call->kind != REQUEST_BATCH))
        status = ask(worker, call, &loss);
    call->broke_worker = loss == LOSS_BY_FILE;
    if (call->broke_worker)
        remember_fault(call);
    if (status >= 0)
        status = take_outcome(call);
    if (status == -EIO)
        worker_note_error(worker);
    workers_give_back(worker);
    return status;
}

int call_end(struct call *call, int status)
{
    buffer_free(&call->arguments);
    buffer_free(&call->message);
    return status;
}
