#include "cli/command.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int command_report(int status)
{
    if (status >= 0)
        return EXIT_DONE;
    (void)fprintf(stderr, "slabfs: %s\n", error_text());
    return EXIT_FAILED;
}

int command_report_usage(void)
{
    (void)fprintf(stderr, "slabfs: %s (see slabfs --help)\n", error_text());
    return EXIT_USAGE;
}

int command_write(void *, const void *data, size_t size)
{
    /* A pipe holds 64 KiB unless asked, and each refill is a switch between processes. */
    static atomic_flag has_widened = ATOMIC_FLAG_INIT;
    if (size > 64 * KIB && !atomic_flag_test_and_set(&has_widened))
        (void)fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB);

    for (size_t done = 0; done < size;) {
        ssize_t written = write(STDOUT_FILENO, (const char *)data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
        else if (errno == EPIPE)
            command_end_by_signal(SIGPIPE);
        else if (errno != EINTR)
            return fail_errno("cannot write the output");
    }
    return 0;
}

void command_print_name(struct span name, bool is_for_eyes)
{
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        putchar_unlocked(is_for_eyes && iscntrl(byte) ? '?' : byte);
    }
}

void command_end_by_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    (void)raise(number);
    _exit(128 + number);
}
