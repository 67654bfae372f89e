#include "cli/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "hdf5/process.h"
#include "mount/mount_point.h"
#include "mount/session.h"

/* The daemon's end of the pipe through which it says that the mount answers. */
enum {
    READY_DESCRIPTOR = 3
};

/* Until now the daemon has had the terminal, for progress, failures and Ctrl-C. */
static void on_ready(void *context)
{
    const enum daemon_mode *mode = context;
    if (*mode == DAEMON_FOREGROUND)
        return;
    log_configure(LOG_TO_SYSLOG);
    setsid();
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
            dup2(null, descriptor);
        close(null);
    }
    /* With nobody left to hear of the mount, nobody would end it. */
    if (chdir("/") < 0 || write(READY_DESCRIPTOR, "", 1) != 1)
        kill(getpid(), SIGTERM);
    close(READY_DESCRIPTOR);
}

static int serve(struct invocation *invocation, enum daemon_mode mode)
{
    /* A table needs no worker, so a missing one is reported by whatever does. */
    (void)process_prepare();
    const char *options = buffer_text(&invocation->fuse_options);
    int status = options ? session_run(&invocation->settings, options, on_ready, &mode) : -ENOMEM;
    if (mode == DAEMON_PRIVATE)
        rmdir(invocation->settings.mountpoint);
    return status == SESSION_BAD_OPTION ? command_report_usage() : command_report(status);
}

static int await_ready(int ready, pid_t daemon)
{
    char byte;
    if (TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1)
        return EXIT_DONE;
    int outcome = 0;
    waitpid(daemon, &outcome, 0);
    if (WIFEXITED(outcome) && WEXITSTATUS(outcome) != EXIT_DONE)
        return WEXITSTATUS(outcome);
    return command_report(fail(EIO, "the daemon was ended before the mount stood"));
}

static int serve_in_child(struct invocation *invocation, enum daemon_mode mode, pid_t *pid)
{
    int ends[2];
    pid_t parent = getpid();
    *pid = -1;
    if (pipe2(ends, O_CLOEXEC) < 0 || (*pid = fork()) < 0)
        return command_report(fail_errno("cannot start the daemon"));
    if (*pid == 0) {
        /* Whoever waits for an inherited pipe to close would wait for the whole mount. */
        dup3(ends[1], READY_DESCRIPTOR, O_CLOEXEC);
        closefrom(READY_DESCRIPTOR + 1);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, nullptr);
        if (mode == DAEMON_PRIVATE && (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent))
            return EXIT_FAILED;
        return serve(invocation, mode);
    }
    close(ends[1]);
    int exit_status = await_ready(ends[0], *pid);
    close(ends[0]);
    return exit_status;
}

int daemon_mount(struct invocation *invocation, const char *path, enum daemon_mode mode, pid_t *pid)
{
    char *canonical = nullptr;
    bool was_created;
    *pid = -1;
    int exit_status = command_report(mount_point_prepare(path, &canonical, &was_created));
    if (exit_status == EXIT_DONE) {
        invocation->settings.mountpoint =
            arena_copy(&invocation->arena, canonical, strlen(canonical));
        if (!invocation->settings.mountpoint)
            exit_status = command_report(-ENOMEM);
        else if (mode == DAEMON_FOREGROUND)
            exit_status = serve(invocation, mode);
        else
            exit_status = serve_in_child(invocation, mode, pid);
    }
    if (exit_status != EXIT_DONE && was_created && *pid != 0)
        rmdir(path);
    free(canonical);
    return exit_status;
}
