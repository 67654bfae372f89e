/* progress_test.c: the line of progress shows on a terminal, late, and is erased. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/progress.h"

/* Works with stderr on `to`, and returns all that arrives at `from`. */
static const char *shown(int to, int from, bool is_slow, uint64_t total)
{
    static char text[256];
    int saved = dup(STDERR_FILENO);
    dup2(to, STDERR_FILENO);
    struct progress progress;
    progress_start(&progress, "unpacking", "a\033b", total);
    if (is_slow)
        progress.next_drawing = 0;
    progress_add(&progress, 3 << 20);
    progress_finish(&progress);
    assert_true(saved >= 0 && dup2(saved, STDERR_FILENO) >= 0);
    close(saved);

    assert_int_equal(write(to, "$", 1), 1);
    size_t size = 0;
    for (; size + 1 < sizeof text; size++) {
        assert_int_equal(read(from, text + size, 1), 1);
        if (text[size] == '$')
            break;
    }
    text[size] = '\0';
    return text;
}

static void only_slow_work_shows_on_a_terminal(void **)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(master >= 0 && unlockpt(master) == 0);
    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
    assert_string_equal(shown(terminal, master, false, 4 << 20), "");
    assert_string_equal(shown(terminal, master, true, 4 << 20),
                        "\r\033[Kslabfs: unpacking a?b: 75%\r\033[K");
    assert_string_equal(shown(terminal, master, true, 0),
                        "\r\033[Kslabfs: unpacking a?b: 3 MiB\r\033[K");
    close(terminal);
    close(master);
}

static void nothing_shows_in_a_pipe(void **)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_string_equal(shown(ends[1], ends[0], true, 4 << 20), "");
    close(ends[0]);
    close(ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_slow_work_shows_on_a_terminal),
                                       cmocka_unit_test(nothing_shows_in_a_pipe)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
