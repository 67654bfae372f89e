/* process.c: starts slabfs-hdf5, the one program that links libhdf5. */
#include "hdf5/process.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/home_core.h"
#include "base/memory.h"

#define PROGRAM "slabfs-hdf5"
#define PROGRAM_IN_CHILD "/proc/self/fd/4"

enum {
    EXIT_PATIENCE_MILLISECONDS = 2000,
    /* The child's descriptors after the standard ones. */
    CHILD_LIFELINE = 3,
    CHILD_PROGRAM = 4,
    CHILD_DESCRIPTORS = CHILD_PROGRAM + 1
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int program = -1;

static int find_program(void)
{
    static const char *const places[] = {"", "/../libexec/slabfs"};
    if (program >= 0)
        return 0;
    char directory[PATH_MAX] = "";
    if (readlink("/proc/self/exe", directory, sizeof directory - 1) < 0)
        return fail_errno("cannot find this program through /proc/self/exe");
    char *slash = strrchr(directory, '/');
    if (slash)
        *slash = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s%s/" PROGRAM, directory, places[i]);
        program = open(path, O_PATH | O_CLOEXEC);
        if (program >= 0)
            return 0;
        if (errno != ENOENT && errno != ENOTDIR)
            return fail_errno("cannot open %s", path);
    }
    return fail(EIO, PROGRAM " is neither in %s nor in %s%s: build or install slabfs again",
                directory, directory, places[1]);
}

int process_prepare(void)
{
    pthread_mutex_lock(&lock);
    int status = find_program();
    pthread_mutex_unlock(&lock);
    return status;
}

/* The program waits as the standard output, since it may have the number that the lifeline needs.
 */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, int socket, int lifeline)
{
    return posix_spawn_file_actions_adddup2(actions, socket, STDIN_FILENO) ||
           posix_spawn_file_actions_adddup2(actions, program, STDOUT_FILENO) ||
           posix_spawn_file_actions_adddup2(actions, lifeline, CHILD_LIFELINE) ||
           posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, CHILD_PROGRAM) ||
           posix_spawn_file_actions_addclosefrom_np(actions, CHILD_DESCRIPTORS) ||
           /* Whoever reads our output through a pipe must not wait for the child too. */
           posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
           posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
}

static int spawn(const char *mode, int socket, int lifeline, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    /* A group of its own is out of reach of the terminal's Ctrl-C and Ctrl-Z. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    home_core_keep(false);
    char *const arguments[] = {PROGRAM, (char *)mode, nullptr};
    int code = arrange_descriptors(&actions, socket, lifeline)
                   ? ENOMEM
                   : posix_spawn(pid, PROGRAM_IN_CHILD, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = code;
    return code ? fail_errno("cannot start " PROGRAM) : 0;
}

/* Has the kernel kill `pid` once the pipe has no writer. Unlike PR_SET_PDEATHSIG, this does not
 * follow the thread that started it. Until now, the child would notice by its socket. */
static int arm(int lifeline, pid_t pid)
{
    if (fcntl(lifeline, F_SETOWN, pid) < 0 || fcntl(lifeline, F_SETSIG, SIGKILL) < 0 ||
        fcntl(lifeline, F_SETFL, O_ASYNC) < 0)
        return fail_errno("cannot tie " PROGRAM " to this process");
    return 0;
}

int process_start(const char *mode, struct process *out)
{
    TRY(process_prepare());
    int sockets[2] = {-1, -1}, line[2] = {-1, -1};
    pid_t pid = 0;
    int status = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0 ||
                         pipe2(line, O_CLOEXEC) < 0
                     ? fail_errno("cannot make a socket for " PROGRAM)
                     : spawn(mode, sockets[1], line[0], &pid);
    if (status == 0)
        status = arm(line[0], pid);
    close(sockets[1]);
    close(line[0]);
    *out = (struct process){pid, sockets[0], line[1]};
    if (status < 0)
        process_finish(out);
    return status;
}

void process_finish(struct process *process)
{
    /* Closing alone would go unnoticed while a sibling that is being started holds a copy. */
    shutdown(process->socket, SHUT_RDWR);
    close(process->socket);
    if (process->pid > 0) {
        /* A pipe that has lost its reader polls as an error. */
        struct pollfd exited = {.fd = process->lifeline};
        if (TEMP_FAILURE_RETRY(poll(&exited, 1, EXIT_PATIENCE_MILLISECONDS)) <= 0)
            kill(process->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(process->pid, nullptr, 0));
    }
    close(process->lifeline);
    process->pid = 0;
}
