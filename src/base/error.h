/* error.h: a failure is a negative errno for the kernel and a sentence for the person.
 *
 * Functions return 0 or a negative errno. The sentence is kept for the calling thread, and the
 * thread pool carries it back from parallel work. */
#pragma once

#include <errno.h>

enum {
    ERROR_TEXT_SIZE = 1024
};

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Returns from the caller if `call` fails. Only for use while the caller owns nothing. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        int try_status = (call);                                                                   \
        if (try_status < 0)                                                                        \
            return try_status;                                                                     \
    } while (0)

PRINTF_LIKE(1) void error_set(const char *format, ...);
PRINTF_LIKE(1) void error_prefix(const char *format, ...);
/* Sets "SENTENCE: strerror(errno)" and returns the errno. */
PRINTF_LIKE(1) int error_set_errno(const char *format, ...);

/* The calling thread's latest sentence: one line, with control characters made visible. */
const char *error_text(void);

/* Names come from strangers' files, and must neither break a line nor drive a terminal. */
void error_make_printable(char *text);

/* These are macros so that the compiler and the analyser see that the result is negative. */

/* Records the cause and yields -code. */
#define fail(code, ...) (error_set(__VA_ARGS__), -(code))

/* The same for a system call that has just failed. */
#define fail_errno(...) error_negate(error_set_errno(__VA_ARGS__))

/* Yields `status`. If that is a failure, puts "CONTEXT: " before its cause. */
#define fail_within(status, ...)                                                                   \
    __extension__({                                                                                \
        int within_status = (status);                                                              \
        if (within_status < 0)                                                                     \
            error_prefix(__VA_ARGS__);                                                             \
        within_status;                                                                             \
    })

static inline int error_negate(int code)
{
    int status = -code;
    return status < 0 ? status : -EIO;
}

/* True for a failure that says nothing about the data, and so must never be remembered. */
static inline bool error_is_transient(int status)
{
    return status == -EINTR || status == -ENOMEM || status == -EMFILE || status == -ENFILE ||
           status == -EAGAIN || status == -ESTALE;
}
