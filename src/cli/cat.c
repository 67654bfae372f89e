/* cat.c: slabfs cat, which streams files of the namespace without mounting it. */
#include "array/cache.h"
#include "cli/command.h"
#include "tree/tree.h"

static int stream_path(struct node *root, const char *path)
{
    struct node *node = nullptr;
    TRY(node_resolve(root, path, true, &node));
    struct content *content = nullptr;
    int status = node_content(node, &content);
    if (status == 0)
        status = content_stream(content, command_write, nullptr);
    node_unref(node);
    return status;
}

int command_cat(struct invocation *invocation)
{
    if (!invocation->operands[1])
        cache_expect_no_reuse();
    struct node *root = nullptr;
    int status = tree_open(&invocation->settings, &root);
    if (status < 0)
        return command_report(status);
    int exit_status = EXIT_DONE;
    for (char **path = invocation->operands; *path && status != -EPIPE && status != -EINTR;
         path++) {
        status =
            fail_within(stream_path(root, *path), "%s: %s", invocation->settings.source, *path);
        if (status < 0)
            exit_status = command_report(status);
    }
    node_unref(root);
    return exit_status;
}
