/* main.c: parses the command line, sets the process up, runs the command and closes everything. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/cache.h"
#include "base/threads.h"
#include "cli/option_values.h"
#include "cli/options.h"
#include "hdf5/hdf5_source.h"
#include "source/handles.h"

/* A source that cannot be found is left for the command to report. */
static int allow_source_tree(struct invocation *invocation)
{
    char path[PATH_MAX];
    struct stat found;
    if (!realpath(invocation->settings.source, path) || stat(path, &found) < 0)
        return 0;
    return option_allow_root(invocation, S_ISDIR(found.st_mode) ? path : dirname(path));
}

static int configure(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
    const char *route = getenv("SLABFS_ROUTE");
    settings->force_library_route = route && strcmp(route, "library") == 0;
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
        memcpy(directory, ".", 2);
    settings->working_directory = arena_copy(&invocation->arena, directory, strlen(directory));
    if (!settings->working_directory)
        return -ENOMEM;
    threads_configure(settings->threads);
    cache_configure(settings->cache_size);
    handles_configure(settings->max_open_files, settings->idle_close);
    /* Text buffers come and go for every piece, and should not be faulted in anew each time. */
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);
    mallopt(M_ARENA_MAX, (int)threads_count() + 2);
    return settings->source ? allow_source_tree(invocation) : 0;
}

/* Else a source could be opened as standard output, and then be replaced by /dev/null. */
static void occupy_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY); /* NOLINT(android-cloexec-open): to be inherited */
}

static void do_nothing(int)
{
}

int main(int count, char **arguments)
{
    occupy_standard_descriptors();
    /* Passing `ulimit -f` is then an error. Unlike SIG_IGN, a handler spares `run`'s command. */
    (void)signal(SIGXFSZ, do_nothing);
    struct invocation invocation;
    const struct command *command;
    int exit_status;
    int status = options_parse(count, arguments, &invocation, &command);
    if (status == -EINVAL)
        exit_status = command_report_usage();
    else if (command && (status = configure(&invocation)) == 0)
        exit_status = command->run(&invocation);
    else
        exit_status = command_report(status);
    if (fflush(stdout) != 0 && exit_status == EXIT_DONE)
        exit_status = command_report(fail_errno("cannot write the output"));

    threads_stop();
    handles_stop();
    hdf5_stop();
    cache_clear();
    options_free(&invocation);
    return exit_status;
}
