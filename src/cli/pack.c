/* pack.c: slabfs pack, whose output appears whole or not at all. */
#include <libgen.h>
#include <signal.h>
#include <unistd.h>

#include "cli/queries.h"
#include "formats/packed.h"
#include "source/draft.h"

static int fail_exists(void)
{
    return fail(EEXIST, "the file exists; --force replaces it");
}

static bool names_file(const char *path, const struct stat *file)
{
    struct stat named;
    return path && stat(path, &named) == 0 && named.st_dev == file->st_dev &&
           named.st_ino == file->st_ino;
}

static int check_output(const struct invocation *invocation, const char *path)
{
    struct stat existing;
    if (lstat(path, &existing) < 0)
        return errno == ENOENT ? 0 : fail_errno("cannot write there");
    if (stat(path, &existing) == 0) {
        if (names_file(invocation->settings.source, &existing) ||
            names_file(invocation->settings.keys, &existing))
            return fail(EINVAL,
                        "this is the source, which pack never replaces; choose another name");
        if (!S_ISREG(existing.st_mode))
            return fail(EINVAL, "this is not a regular file; choose another name");
    }
    return invocation->force ? 0 : fail_exists();
}

static int open_draft(const char *path, struct draft *draft)
{
    char *copy = copy_text(path, strlen(path));
    int status = copy ? draft_open(dirname(copy), DEFFILEMODE, draft) : -ENOMEM;
    free(copy);
    return status;
}

static int publish(struct draft *draft, const char *path, bool force)
{
    if (fsync(draft->descriptor) < 0)
        return fail_errno("cannot write the file");
    int status = draft_publish(draft, path, force);
    return status == -EEXIST ? fail_exists() : status;
}

static int pack(const struct invocation *invocation, struct draft *draft)
{
    const char *path = invocation->operands[0];
    struct table *table;
    TRY(fail_within(check_output(invocation, path), "%s", path));
    TRY(fail_within(open_draft(path, draft), "%s", path));
    TRY(queries_open_table(invocation, &table));
    struct packing packing = {.float16 = invocation->float16, .zstd = invocation->zstd};
    int status = packed_write(table, packing, draft->descriptor);
    table_unref(table);
    TRY(fail_within(status, "packing %s as %s", invocation->settings.source, path));
    return fail_within(publish(draft, path, invocation->force), "%s", path);
}

int command_pack(struct invocation *invocation)
{
    /* A limit on the size of files then gives an error in the worker too. */
    (void)signal(SIGXFSZ, SIG_IGN);
    struct draft draft = {.descriptor = -1};
    int exit_status = command_report(pack(invocation, &draft));
    draft_finish(&draft);
    if (draft.descriptor >= 0)
        close(draft.descriptor);
    return exit_status;
}
