#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char sentence[ERROR_TEXT_SIZE];

void error_make_printable(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = '?';
}

static void keep(const char *first, const char *second)
{
    char joined[ERROR_TEXT_SIZE];
    /* The cause comes last and matters most, so it is the context that gives way. */
    int room = ERROR_TEXT_SIZE - 3 - (int)strlen(second);
    if (room > 0 && *first && *second)
        (void)snprintf(joined, sizeof joined, "%.*s: %s", room, first, second);
    else
        (void)snprintf(joined, sizeof joined, "%s", *second ? second : first);
    error_make_printable(joined);
    memcpy(sentence, joined, strlen(joined) + 1);
}

__attribute__((format(printf, 2, 0))) static void keep_before(const char *cause, const char *format,
                                                              va_list arguments)
{
    char text[ERROR_TEXT_SIZE];
    (void)vsnprintf(text, sizeof text, format, arguments);
    keep(text, cause);
}

void error_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_before("", format, arguments);
    va_end(arguments);
}

void error_prefix(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_before(sentence, format, arguments);
    va_end(arguments);
}

int error_set_errno(const char *format, ...)
{
    int code = errno;
    char description[128];
    va_list arguments;
    va_start(arguments, format);
    keep_before(strerror_r(code, description, sizeof description), format, arguments);
    va_end(arguments);
    return code;
}

const char *error_text(void)
{
    return sentence;
}
