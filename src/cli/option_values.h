/* option_values.h: each option: its name, the commands that take it, its help and its effect. */
#pragma once

#include "cli/command.h"

struct option_kind {
    const char *name; /* nullptr if it has only a letter */
    char letter;
    const char *value;    /* what help calls it; nullptr for a flag */
    const char *commands; /* separated by spaces; nullptr for all that have a SOURCE */
    const char *help;
    /* `field` is at `offset` in the invocation. `value` outlives it. */
    int (*set)(struct invocation *invocation, void *field, const char *value);
    size_t offset;
};

/* nullptr past the last. */
const struct option_kind *option_at(size_t index);

/* Fails with EINVAL, naming the option. */
int option_apply(const struct option_kind *kind, struct invocation *invocation, const char *value);

/* Adds the directory `path` to those that links may lead into. */
int option_allow_root(struct invocation *invocation, const char *path);
