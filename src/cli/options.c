#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>

#include "cli/option_values.h"

#define ANY SIZE_MAX

enum {
    MOST_OPTIONS = 32,
    /* What getopt returns: the index of a long option from here on, and 1 for an operand. */
    FIRST_LONG = 256,
    OPERAND = 1
};

/* The first is meant when none is named. */
static const struct command commands[] = {
    {"mount", command_mount, true, 1, 1, "[-f] [-o OPTION,...] SOURCE MOUNTPOINT",
     "mount read-only; the word mount may be left out"},
    {"unmount", command_unmount, false, 1, 1, "MOUNTPOINT",
     "unmount, and wait for the daemon to exit"},
    {"run", command_run, true, 1, ANY, "SOURCE COMMAND...",
     "run COMMAND on a private mount, at $SLABFS_MOUNT and {}/"},
    {"cat", command_cat, true, 1, ANY, "SOURCE PATH...", "print files, with no mount"},
    {"ls", command_ls, true, 0, 1, "[-l] [-R] SOURCE [PATH]", "list a directory, with no mount"},
    {"stats", command_stats, false, 1, 1, "MOUNTPOINT", "show a mount's statistics"},
    {"lookup", command_lookup, true, 0, ANY, "SOURCE [--view FORMAT] [KEY...]",
     "print a table's vector for each key, given or on stdin"},
    {"nearest", command_nearest, true, 0, ANY, "SOURCE [-k N] [--by-vector] [KEY...]",
     "print the nearest keys by cosine"},
    {"pack", command_pack, true, 1, 1, "SOURCE OUT.h5 [--float16] [--zstd] [--force]",
     "write a table as an HDF5 file that opens at once"},
};

static void print_help(void)
{
    printf("slabfs shows HDF5 files and embedding tables as directories and files.\n\n"
           "Usage: slabfs [OPTIONS] SOURCE MOUNTPOINT\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  slabfs %s %s\n      %s\n", commands[i].name, commands[i].synopsis,
               commands[i].summary);
    printf("\nOptions:\n");
    const struct option_kind *kind;
    for (size_t i = 0; (kind = option_at(i)); i++) {
        int width =
            kind->letter ? printf("  -%c%s", kind->letter, kind->name ? ", " : "") : printf("  ");
        width += kind->name ? printf("--%s", kind->name) : 0;
        width += kind->value ? printf(" %s", kind->value) : 0;
        printf("%*s%s%s%s\n", 24 - width, "", kind->commands ? kind->commands : "",
               kind->commands ? ": " : "", kind->help);
    }
    printf("  -h, --help            print this\n"
           "  -V, --version         print the version\n\n"
           "SOURCE is an HDF5 file, an embedding table or a directory. In a mount, add a slice\n"
           "and a view to a dataset's name: cat mnt/frames@0,:2,:4.csv; see mnt/.slabfs/help.\n"
           "Exit status: 0 done, 1 failed, 2 wrong usage.\n");
}

struct parser {
    struct invocation *invocation;
    const struct command *command;
    struct option longs[MOST_OPTIONS + 3];
    char letters[2 * MOST_OPTIONS + 5];
    bool was_given[MOST_OPTIONS];
};

static void describe_options(struct parser *parser)
{
    /* "-" keeps operands in order, and ":" tells a missing value from an unknown option. */
    char *letters = stpcpy(parser->letters, "-:hV");
    struct option *longs = parser->longs;
    *longs++ = (struct option){"help", no_argument, nullptr, 'h'};
    *longs++ = (struct option){"version", no_argument, nullptr, 'V'};
    const struct option_kind *kind;
    for (int i = 0; (kind = option_at((size_t)i)); i++) {
        if (kind->name)
            *longs++ = (struct option){kind->name, kind->value != nullptr, nullptr, FIRST_LONG + i};
        if (kind->letter) {
            *letters++ = kind->letter;
            letters = stpcpy(letters, kind->value ? ":" : "");
        }
    }
}

static void add_operand(struct parser *parser, char *operand)
{
    struct invocation *invocation = parser->invocation;
    const char *word = strcmp(operand, "umount") == 0 ? "unmount" : operand;
    for (size_t i = 0; !parser->command && i < COUNT_OF(commands); i++) {
        if (strcmp(word, commands[i].name) == 0) {
            parser->command = &commands[i];
            return;
        }
    }
    if (!parser->command)
        parser->command = &commands[0];
    if (parser->command->has_source && !invocation->settings.source)
        invocation->settings.source = operand;
    else
        invocation->operands[invocation->operand_count++] = operand;
}

static int add_option(struct parser *parser, int code, const char *written)
{
    if (code == ':')
        return fail(EINVAL, "%s needs a value", written);
    const struct option_kind *kind;
    for (size_t i = 0; (kind = option_at(i)); i++) {
        if (code == kind->letter || code == FIRST_LONG + (int)i) {
            parser->was_given[i] = true;
            return option_apply(kind, parser->invocation, optarg);
        }
    }
    if (optopt > 0 && optopt < FIRST_LONG)
        return fail(EINVAL, "there is no option -%c", optopt);
    return fail(EINVAL, "there is no option %s", written);
}

static int check_usage(const struct parser *parser)
{
    const struct command *command = parser->command;
    size_t count = parser->invocation->operand_count;
    if (!command)
        return fail(EINVAL, "a SOURCE and a MOUNTPOINT, or a command, are needed");
    if (count < command->fewest || count > command->most ||
        (command->has_source && !parser->invocation->settings.source))
        return fail(EINVAL, "usage: slabfs %s %s", command->name, command->synopsis);
    const struct option_kind *kind;
    for (size_t i = 0; (kind = option_at(i)); i++) {
        if (!parser->was_given[i] ||
            (kind->commands ? strstr(kind->commands, command->name) != nullptr
                            : command->has_source))
            continue;
        return kind->name ? fail(EINVAL, "%s does not take --%s", command->name, kind->name)
                          : fail(EINVAL, "%s does not take -%c", command->name, kind->letter);
    }
    return 0;
}

/* From COMMAND on, the arguments of `run` are not ours. */
static bool has_reached_child_command(const struct parser *parser)
{
    return parser->command && parser->command->run == command_run &&
           parser->invocation->operand_count > 0;
}

int options_parse(int count, char **arguments, struct invocation *invocation,
                  const struct command **command)
{
    *invocation = (struct invocation){
        .settings = {.cache_size = 256 * MIB, .max_open_files = 64, .idle_close = 5},
        .neighbours = 100,
        .operands = allocate((size_t)count + 1, sizeof(char *))};
    *command = nullptr;
    if (!invocation->operands)
        return -ENOMEM;
    struct parser parser = {.invocation = invocation};
    describe_options(&parser);

    for (int code;
         !has_reached_child_command(&parser) &&
         (code = getopt_long(count, arguments, parser.letters, parser.longs, nullptr)) != -1;) {
        if (code == 'h') {
            print_help();
            return 0;
        }
        if (code == 'V') {
            printf("slabfs %s\n", SLABFS_VERSION);
            return 0;
        }
        if (code == OPERAND)
            add_operand(&parser, optarg);
        else
            TRY(add_option(&parser, code, arguments[optind - 1]));
    }
    for (int i = optind; i < count; i++)
        add_operand(&parser, arguments[i]);
    TRY(check_usage(&parser));
    *command = parser.command;
    return 0;
}

void options_free(struct invocation *invocation)
{
    free(invocation->operands);
    buffer_free(&invocation->fuse_options);
    arena_free(&invocation->arena);
}
