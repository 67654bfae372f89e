/* tokenizer.c: gathers tokens by id from a model's vocabulary and from the added tokens. */
#include "formats/tokenizer.h"

#include <inttypes.h>

#include "formats/json_file.h"

struct vocabulary {
    struct span *tokens; /* by id; without `data` where no token has it */
    uint64_t room, count;
    uint64_t rowless; /* added tokens whose id is past the rows */
};

static int place(struct vocabulary *vocabulary, uint64_t id, struct span token)
{
    if (id >= vocabulary->room)
        return fail(EINVAL, "the token '%.*s' has id %" PRIu64 ", for which there is no row",
                    SPAN_ARGS(token), id);
    vocabulary->tokens[id] = token;
    vocabulary->count = MAX(vocabulary->count, id + 1);
    return 0;
}

/* An object from token to id, or for Unigram a list of [token, score]. */
static int place_model_tokens(struct vocabulary *vocabulary, json_t *tokens)
{
    const char *name;
    json_t *entry;
    uint64_t id;
    json_object_foreach (tokens, name, entry) {
        if (!json_to_count(entry, &id))
            return fail(EINVAL, "the token '%s' has no id", name);
        if (id < vocabulary->room && vocabulary->tokens[id].data)
            return fail(EINVAL, "two tokens have id %" PRIu64, id);
        TRY(place(vocabulary, id, span_of(name)));
    }
    json_array_foreach (tokens, id, entry) {
        if (!json_is_string(json_array_get(entry, 0)))
            return fail(EINVAL, "entry %" PRIu64 " of its vocabulary has no token", id);
        TRY(place(vocabulary, id, json_to_span(json_array_get(entry, 0))));
    }
    return 0;
}

static int place_added_tokens(struct vocabulary *vocabulary, json_t *added, uint64_t rows)
{
    size_t index;
    json_t *entry;
    json_array_foreach (added, index, entry) {
        uint64_t id;
        json_t *content = json_object_get(entry, "content");
        if (!json_to_count(json_object_get(entry, "id"), &id) || !json_is_string(content))
            return fail(EINVAL, "added token %zu has no id or no content", index);
        if (id >= rows)
            vocabulary->rowless++;
        else
            TRY(place(vocabulary, id, json_to_span(content)));
    }
    return 0;
}

static int make_keys(const struct vocabulary *vocabulary, struct buffer *warnings,
                     struct keys **out)
{
    struct key_list list = {0};
    uint64_t gaps = 0;
    for (uint64_t id = 0; id < vocabulary->count; id++) {
        struct span token = vocabulary->tokens[id];
        if (token.data)
            buffer_append(&list.bytes, token.data, token.size);
        else
            buffer_printf(&list.bytes, "<row %" PRIu64 ">", id);
        key_list_end_key(&list);
        gaps += !token.data;
    }
    if (gaps)
        buffer_printf(warnings, "%" PRIu64 " ids have no token, and are keyed <row ID>\n", gaps);
    if (vocabulary->rowless)
        buffer_printf(warnings, "%" PRIu64 " added tokens have no row\n", vocabulary->rowless);
    return keys_build(&list, out);
}

static int read_document(json_t *root, uint64_t rows, struct buffer *warnings, struct keys **out)
{
    json_t *tokens = json_object_get(json_object_get(root, "model"), "vocab");
    json_t *added = json_object_get(root, "added_tokens");
    uint64_t count = json_object_size(tokens) + json_array_size(tokens);
    if (count == 0)
        return fail(EINVAL, "it has no vocabulary at model.vocab");
    if (count > rows)
        return fail(EINVAL, "it has %" PRIu64 " tokens, but the embedding has %" PRIu64 " rows",
                    count, rows);
    struct vocabulary vocabulary = {.room = MIN(rows, KEYS_LIMIT)};
    vocabulary.tokens = allocate(vocabulary.room, sizeof *vocabulary.tokens);
    if (!vocabulary.tokens)
        return -ENOMEM;
    int status = place_model_tokens(&vocabulary, tokens);
    if (status >= 0)
        status = place_added_tokens(&vocabulary, added, rows);
    if (status >= 0)
        status = make_keys(&vocabulary, warnings, out);
    free(vocabulary.tokens);
    return status;
}

int tokenizer_read(struct file *file, uint64_t rows, struct buffer *warnings, struct keys **out)
{
    json_t *root;
    int status = json_file_read(file, 0, (uint64_t)file->stat.st_size, &root);
    if (status >= 0) {
        status = read_document(root, rows, warnings, out);
        json_decref(root);
    }
    return fail_within(status, "%s", file->path);
}
