/* ls.c: slabfs ls, which lists the namespace without mounting it. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/work.h"
#include "cli/command.h"
#include "tree/tree.h"

/* A directory that is being listed. They are stacked on the heap, as groups may nest deeply. */
struct level {
    struct level *above;
    struct node *directory;
    struct listing listing;
    size_t next;
    size_t prefix_size; /* of the path that its names follow */
};

struct lister {
    const struct invocation *invocation;
    struct level *level;
    struct buffer path; /* of the current entry, from the directory that was asked for */
    bool is_terminal;
    int exit_status;
};

static void report(struct lister *lister, int status)
{
    if (status >= 0)
        return;
    const char *asked = lister->invocation->operands[0];
    struct span below = buffer_span(&lister->path);
    (void)fflush(stdout);
    lister->exit_status = command_report(
        fail_within(status, "%s: %s%s%.*s", lister->invocation->settings.source, asked ? asked : "",
                    below.size || !asked ? "/" : "", SPAN_ARGS(below)));
}

static int print_status(struct node *node)
{
    struct stat stat;
    int status = node_stat(node, MEASURE_ALL, &stat);
    char mode[] = "-rwxrwxrwx";
    if (!S_ISREG(stat.st_mode))
        mode[0] = S_ISDIR(stat.st_mode) ? 'd' : 'l';
    for (int bit = 0; bit < 9; bit++)
        if (!(stat.st_mode & (S_IRUSR >> bit)))
            mode[bit + 1] = '-';
    if (status < 0)
        printf("%s %12s ", mode, "?");
    else
        printf("%s %12" PRId64 " ", mode, (int64_t)stat.st_size);
    return status;
}

/* `node` is nullptr where the name is all that is needed, or all that could be had. */
static int print_entry(const struct lister *lister, struct span name, struct node *node)
{
    bool is_long = lister->invocation->long_format;
    int status = is_long && node ? print_status(node) : 0;
    if (is_long && !node)
        printf("?????????? %12s ", "?");
    command_print_name(name, lister->is_terminal);
    if (is_long && node && node_type(node) == S_IFLNK) {
        printf(" -> ");
        command_print_name(span_of(node_link_target(node)), lister->is_terminal);
    }
    putchar_unlocked('\n');
    return status;
}

static void leave(struct lister *lister)
{
    struct level *level = lister->level;
    lister->level = level->above;
    listing_free(&level->listing);
    node_unref(level->directory);
    free(level);
}

static int enter(struct lister *lister, struct node *directory)
{
    struct level *level = allocate(1, sizeof *level);
    if (!level)
        return -ENOMEM;
    level->above = lister->level;
    level->directory = node_ref(directory);
    level->prefix_size = lister->path.size;
    lister->level = level;
    int status = node_list(directory, &level->listing);
    if (status < 0)
        leave(lister);
    return status;
}

static int list_entry(struct lister *lister, const struct member *entry)
{
    struct buffer *path = &lister->path;
    path->size = lister->level->prefix_size;
    if (path->size)
        buffer_append_byte(path, '/');
    buffer_append(path, entry->name.data, entry->name.size);
    TRY(buffer_status(path));

    bool may_descend = lister->invocation->recursive && entry->kind != OBJECT_DATASET &&
                       entry->kind != OBJECT_FILE;
    struct node *node = nullptr;
    int status = 0;
    if (may_descend || lister->invocation->long_format)
        status = node_lookup(lister->level->directory, entry->name.data, &node);
    if (status == NODE_ABSENT)
        status = fail(ENOENT, "is listed, but cannot be opened");
    report(lister, print_entry(lister, buffer_span(path), status == 0 ? node : nullptr));
    TRY(status);
    if (may_descend && node_type(node) == S_IFDIR)
        status = enter(lister, node);
    node_unref(node);
    return status;
}

static int list_directory(struct lister *lister, struct node *directory)
{
    int status = enter(lister, directory);
    while (lister->level) {
        struct level *level = lister->level;
        if (status == 0)
            status = work_check();
        if (status < 0 || ferror(stdout) || level->next == listing_count(&level->listing))
            leave(lister);
        else
            report(lister, list_entry(lister, listing_at(&level->listing, level->next++)));
    }
    lister->path.size = 0;
    return status;
}

/* As ls does, -l shows a symlink itself, and without it one to a directory is listed. */
static int list_path(struct lister *lister, struct node *root, const char *path)
{
    struct node *node = nullptr;
    if (lister->invocation->long_format || node_resolve(root, path, true, &node) < 0)
        TRY(node_resolve(root, path, false, &node));
    int status = node_type(node) == S_IFDIR ? list_directory(lister, node)
                                            : print_entry(lister, span_of(path), node);
    node_unref(node);
    return status;
}

int command_ls(struct invocation *invocation)
{
    struct node *root = nullptr;
    int status = tree_open(&invocation->settings, &root);
    if (status < 0)
        return command_report(status);
    struct lister lister = {.invocation = invocation, .is_terminal = isatty(STDOUT_FILENO)};
    const char *path = invocation->operands[0];
    report(&lister, list_path(&lister, root, path ? path : "/"));
    buffer_free(&lister.path);
    node_unref(root);
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_report(fail_errno("cannot write the listing"));
    return lister.exit_status;
}
