#include "mount/session.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/log.h"
#include "mount/operations.h"
#include "mount/request.h"
#include "mount/server.h"
#include "mount/watcher.h"

enum {
    SIGNAL_CHECK_MILLISECONDS = 100,
    FORGOTTEN_WORTH_RETURNING = 1000
};

struct session {
    const struct settings *settings;
    struct inodes *inodes;
    struct fuse_session *fuse;
    int ended, signals;
};

static atomic_bool is_serving;

/* Until the mount stands, libfuse's complaint, which may come in parts, is the cause of the
 * failure. */
__attribute__((format(printf, 2, 0))) static void
on_libfuse_message(enum fuse_log_level level, const char *format, va_list arguments)
{
    char text[ERROR_TEXT_SIZE];
    (void)vsnprintf(text, sizeof text, format, arguments);
    text[strcspn(text, "\n")] = '\0';
    if (level == FUSE_LOG_DEBUG)
        (void)fprintf(stderr, "%s\n", text);
    else if (is_serving)
        log_line("%s", text);
    else
        error_set("%s%s", error_text(), text);
}

static int check_device(void)
{
    int device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (device < 0)
        return fail(ENODEV,
                    "/dev/fuse: %s; mounting needs FUSE (modprobe fuse, or --device /dev/fuse for "
                    "a container), while slabfs cat and ls work without it",
                    strerror(errno));
    close(device);
    return 0;
}

static int create_fuse_session(struct session *session, const char *given)
{
    const struct settings *settings = session->settings;
    bool is_relative = settings->source[0] != '/';
    char *name = format_text("fsname=%s%s%s", is_relative ? settings->working_directory : "",
                             is_relative ? "/" : "", settings->source);
    /* Alone, the mounting user has shown by opening the source that they may read it, perhaps
     * through an ACL that mode bits cannot tell. Others are held to the bits. */
    bool is_shared = strstr(given, "allow_other") || strstr(given, "allow_root");
    char *options = nullptr;
    struct fuse_args arguments = FUSE_ARGS_INIT(0, nullptr);
    bool is_complete = name && fuse_opt_add_opt_escaped(&options, name) == 0 &&
                       (!*given || fuse_opt_add_opt(&options, given) == 0) &&
                       fuse_opt_add_opt(&options, "subtype=slabfs,ro,nosuid,nodev") == 0 &&
                       (!is_shared || fuse_opt_add_opt(&options, "default_permissions") == 0) &&
                       fuse_opt_add_arg(&arguments, "slabfs") == 0 &&
                       fuse_opt_add_arg(&arguments, "-o") == 0 &&
                       fuse_opt_add_arg(&arguments, options) == 0;
    error_set("%s", "");
    if (is_complete)
        session->fuse =
            fuse_session_new(&arguments, &operations, sizeof operations, session->inodes);
    fuse_opt_free_args(&arguments);
    free(options);
    free(name);
    if (session->fuse)
        return 0;
    return is_complete && *given ? SESSION_BAD_OPTION : fail(ENOMEM, "out of memory");
}

/* The heap would keep the pages of the nodes that the kernel has forgotten. */
static void return_freed_memory(int64_t *peak_nodes)
{
    int64_t nodes = stats_get(COUNT_NODES);
    *peak_nodes = MAX(*peak_nodes, nodes);
    if (*peak_nodes - nodes >= MAX(FORGOTTEN_WORTH_RETURNING, *peak_nodes / 2)) {
        malloc_trim(0);
        *peak_nodes = nodes;
    }
}

static int serve_until_ended(struct session *session, void (*on_ready)(void *context),
                             void *context)
{
    TRY(server_start(session->fuse, session->ended));
    struct statfs answer;
    if (statfs(session->settings->mountpoint, &answer) < 0)
        return fail_errno("%s: the mount does not answer", session->settings->mountpoint);
    TRY(watcher_start(session->inodes, session->fuse));
    is_serving = true;
    on_ready(context);

    struct pollfd watched[] = {{session->ended, POLLIN, 0}, {session->signals, POLLIN, 0}};
    int64_t peak_nodes = 0;
    while (poll(watched, COUNT_OF(watched), SIGNAL_CHECK_MILLISECONDS) <= 0) {
        request_check_signals();
        return_freed_memory(&peak_nodes);
    }

    work_cancel_all();
    watcher_stop(session->inodes);
    return 0;
}

static int open_descriptors(struct session *session)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* Under nohup it is ignored, and should stay so. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        (void)signal(SIGHUP, SIG_DFL);
        sigaddset(&signals, SIGHUP);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    (void)signal(SIGPIPE, SIG_IGN);
    if ((session->signals = signalfd(-1, &signals, SFD_CLOEXEC)) < 0 ||
        (session->ended = eventfd(0, EFD_CLOEXEC)) < 0)
        return fail_errno("cannot set up the daemon");
    return 0;
}

int session_run(const struct settings *settings, const char *fuse_options,
                void (*on_ready)(void *context), void *context)
{
    struct session session = {.settings = settings, .ended = -1, .signals = -1};
    struct node *root;
    fuse_set_log_func(on_libfuse_message);
    TRY(check_device());
    TRY(tree_open(settings, &root));
    TRY(inodes_new(settings, root, &session.inodes));

    int status = create_fuse_session(&session, fuse_options);
    if (status < 0)
        goto free_inodes;
    if ((status = open_descriptors(&session)) < 0)
        goto destroy;
    if (fuse_session_mount(session.fuse, settings->mountpoint) < 0) {
        status = *error_text() ? -EIO : fail(EIO, "fusermount3 refused");
        error_prefix("cannot mount on %s", settings->mountpoint);
        goto destroy;
    }
    status = serve_until_ended(&session, on_ready, context);
    server_stop();
    fuse_session_unmount(session.fuse);
destroy:
    fuse_session_destroy(session.fuse);
    int descriptors[] = {session.ended, session.signals};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
free_inodes:
    inodes_free(session.inodes);
    return status;
}
