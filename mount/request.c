#include "mount/request.h"

#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/tally.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, request) signalled;

static uint64_t signal_set(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), nullptr, 16) : UINT64_MAX;
}

/* The kernel reports a caller's first signal, whatever it is, and no later one. Programs do not
 * retry a stat, so resizing the terminal must not fail it, while a Ctrl-C after that still must. */
static bool is_told_to_stop(pid_t caller)
{
    static const int harmless[] = {SIGWINCH, SIGCHLD, SIGURG,  SIGIO,   SIGPROF, SIGVTALRM, SIGUSR1,
                                   SIGUSR2,  SIGCONT, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
    char text[4096];
    (void)snprintf(text, sizeof text, "/proc/%d/status", caller);
    FILE *status = fopen(text, "re");
    if (!status)
        return true;
    text[fread(text, 1, sizeof text - 1, status)] = '\0';
    (void)fclose(status);
    uint64_t pending = signal_set(text, "\nSigPnd:") | signal_set(text, "\nShdPnd:");
    if (pending != UINT64_MAX)
        pending &= ~signal_set(text, "\nSigBlk:");
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        pending &= ~(UINT64_C(1) << (harmless[i] - 1));
    return pending != 0;
}

void request_check_signals(void)
{
    struct request *request;
    pthread_mutex_lock(&lock);
    LIST_FOREACH (request, &signalled, in_signalled)
        if (!request->work.cancelled && is_told_to_stop(request->caller))
            request->work.cancelled = true;
    pthread_mutex_unlock(&lock);
}

static void on_interrupt(fuse_req_t, void *context)
{
    struct request *request = context;
    pthread_mutex_lock(&lock);
    if (!request->is_signalled)
        LIST_INSERT_HEAD(&signalled, request, in_signalled);
    request->is_signalled = true;
    pthread_mutex_unlock(&lock);
}

void request_begin(struct request *request, fuse_req_t fuse, fuse_ino_t id,
                   enum operation operation)
{
    struct inodes *inodes = fuse_req_userdata(fuse);
    *request = (struct request){.fuse = fuse,
                                .inodes = inodes,
                                .inode = inodes_get(inodes, id),
                                .operation = operation,
                                .started = clock_now(),
                                .caller = fuse_req_ctx(fuse)->pid};
    work_bind(&request->work);
    fuse_req_interrupt_func(fuse, on_interrupt, request);
}

void request_charge(struct request *request, const struct node *node)
{
    request->work.tally = inode_tally(request->inode, node);
}

static void request_log(const struct request *request, const char *name)
{
    struct buffer path = {};
    inode_append_path(request->inode, &path);
    if (name || path.size == 0)
        buffer_printf(&path, "/%s", name ? name : "");
    log_line("%s: %s: %s", inodes_settings(request->inodes)->source,
             buffer_text(&path) ? path.data : "", error_text());
    buffer_free(&path);
}

/* A cause such as EINVAL describes the source, and from a read it would blame the caller. */
static int code_for_kernel(enum operation operation, int code)
{
    /* The C library takes ENOENT for the end of a listing, which would look complete and empty. */
    if (operation == OPERATION_READDIR && code == ENOENT)
        return ESTALE;
    bool is_about_names =
        code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG;
    if (code == EINTR || code == ESTALE || code == ENOMEM || code == EACCES || code == EFBIG ||
        (is_about_names && operation != OPERATION_READ) ||
        (operation == OPERATION_XATTR && (code == ENODATA || code == E2BIG)))
        return operation == OPERATION_READ && code == EACCES ? EIO : code;
    return EIO;
}

bool request_end(struct request *request, int status, const char *name)
{
    /* Once this returns, on_interrupt is not running and will not run. */
    fuse_req_interrupt_func(request->fuse, nullptr, nullptr);
    if (request->is_signalled) {
        pthread_mutex_lock(&lock);
        LIST_REMOVE(request, in_signalled);
        pthread_mutex_unlock(&lock);
    }
    work_bind(nullptr);
    bool is_fault = status < 0 && status != -ENODATA && status != -EINTR;
    int64_t duration = clock_now() - request->started;
    stats_record(request->operation, duration, is_fault);
    tally_add_time(request->work.tally, duration);
    if (is_fault)
        request_log(request, name);
    if (status < 0)
        fuse_reply_err(request->fuse, code_for_kernel(request->operation, -status));
    return status >= 0;
}
