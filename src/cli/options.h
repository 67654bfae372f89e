/* options.h: the command line. */
#pragma once

#include "cli/command.h"

struct command {
    const char *name;
    int (*run)(struct invocation *invocation);
    bool has_source;
    size_t fewest, most; /* operands after SOURCE */
    const char *synopsis;
    const char *summary;
};

/* Fills in `invocation` and sets `*command`, which stays nullptr after --help or --version. Wrong
 * usage is EINVAL. Free the invocation whatever the result. */
int options_parse(int count, char **arguments, struct invocation *invocation,
                  const struct command **command);
void options_free(struct invocation *invocation);
