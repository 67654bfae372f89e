/* command.h: what main.c and the subcommands share. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/settings.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2
};

/* The parsed command line. The operands have been counted, and the process is configured. */
struct invocation {
    struct settings settings;
    char **operands; /* those after SOURCE, ending in nullptr */
    size_t operand_count;
    struct arena arena; /* for whatever the settings point to */

    bool foreground;            /* mount -f */
    struct buffer fuse_options; /* mount -o, without ours; separated by commas */
    bool long_format;           /* ls -l */
    bool recursive;             /* ls -R */
    unsigned neighbours;        /* nearest -k */
    bool by_vector;             /* nearest */
    bool float16, zstd, force;  /* pack */
};

/* Each returns the exit status, having reported any failure. */
int command_mount(struct invocation *invocation);
int command_unmount(struct invocation *invocation);
int command_run(struct invocation *invocation);
int command_stats(struct invocation *invocation);
int command_cat(struct invocation *invocation);
int command_ls(struct invocation *invocation);
int command_lookup(struct invocation *invocation);
int command_nearest(struct invocation *invocation);
int command_pack(struct invocation *invocation);

/* If `status` is a failure, prints "slabfs: CAUSE" on stderr. Returns the exit status. */
int command_report(int status);

/* The same for the latest cause, as wrong usage. */
int command_report_usage(void);

/* Prints with stdio. For eyes, a control byte is ?, so that a name cannot steer the terminal. */
void command_print_name(struct span name, bool is_for_eyes);

/* Dies of the signal, as a program that had not blocked it would. */
[[noreturn]] void command_end_by_signal(int number);

/* A content_sink that writes to standard output, unbuffered. */
int command_write(void *unused, const void *data, size_t size);
