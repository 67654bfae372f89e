/* run.c: slabfs run, which keeps a private mount for just as long as a command runs. */
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/daemon.h"
#include "mount/mount_point.h"

/* As the shell has them. */
enum {
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128
};

static int expand_arguments(struct invocation *invocation)
{
    const char *mountpoint = invocation->settings.mountpoint;
    for (char **argument = invocation->operands; *argument; argument++) {
        if (!span_starts_with(span_of(*argument), "{}/"))
            continue;
        char *expanded = arena_allocate(&invocation->arena, strlen(mountpoint) + strlen(*argument));
        if (!expanded)
            return -ENOMEM;
        stpcpy(stpcpy(expanded, mountpoint), *argument + strlen("{}"));
        *argument = expanded;
    }
    return setenv("SLABFS_MOUNT", mountpoint, 1) < 0 ? fail_errno("cannot set SLABFS_MOUNT") : 0;
}

/* Passes signals on until the command ends. The terminal's own have reached it already. */
static int supervise(pid_t child, const sigset_t *awaited)
{
    int outcome = 0;
    while (waitpid(child, &outcome, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(awaited, &info);
        if (number > 0 && number != SIGCHLD && (info.si_code != SI_KERNEL || number == SIGHUP))
            kill(child, number);
    }
    return outcome;
}

/* Sets `*fatal_signal` to the one that ended the command, if any. */
static int run_command(struct invocation *invocation, int *fatal_signal)
{
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    if (expand_arguments(invocation) < 0)
        return command_report(-ENOMEM);
    sigset_t awaited;
    sigset_t original;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&awaited, signals[i]);
    sigprocmask(SIG_BLOCK, &awaited, &original);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    char **arguments = invocation->operands;
    int code = posix_spawnp(&child, arguments[0], nullptr, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    if (code != 0) {
        command_report(fail(code, "cannot run %s: %s", arguments[0], strerror(code)));
        return code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
    }
    int outcome = supervise(child, &awaited);
    *fatal_signal = WIFSIGNALED(outcome) ? WTERMSIG(outcome) : 0;
    return *fatal_signal ? EXIT_SIGNAL_BASE + *fatal_signal : WEXITSTATUS(outcome);
}

int command_run(struct invocation *invocation)
{
    const char *temporary = getenv("TMPDIR");
    char *path = format_text("%s/slabfs-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!path || !mkdtemp(path)) {
        int status = path ? fail_errno("cannot create %s", path) : -ENOMEM;
        free(path);
        return command_report(status);
    }
    /* If it is inherited as ignored, no child can be waited for. */
    (void)signal(SIGCHLD, SIG_DFL);
    pid_t daemon;
    int fatal_signal = 0;
    int exit_status = daemon_mount(invocation, path, DAEMON_PRIVATE, &daemon);
    if (daemon > 0 && exit_status == EXIT_DONE) {
        exit_status = run_command(invocation, &fatal_signal);
        int outcome = 0;
        kill(daemon, SIGTERM);
        kill(daemon, SIGCONT);
        waitpid(daemon, &outcome, 0);
        if (WIFSIGNALED(outcome))
            command_report(mount_point_unmount(path));
    }
    if (daemon != 0)
        rmdir(path);
    free(path);
    /* A shell stops its script at Ctrl-C only if the child has died of it. */
    if (fatal_signal == SIGINT)
        command_end_by_signal(SIGINT);
    return exit_status;
}
