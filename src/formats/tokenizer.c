/* tokenizer.c: gathers tokens by id from a model's vocabulary and from the added tokens. */
#include "formats/tokenizer.h"

#include <inttypes.h>

#include "formats/json_file.h"

struct token {
    uint64_t id;
    struct span text;
};

/* What is wanted of the document, which may give it in any order. */
struct document {
    struct buffer tokens; /* of struct token: the model's */
    json_t *added;
};

static size_t count_tokens(const struct document *document)
{
    return document->tokens.size / sizeof(struct token);
}

/* Unigram's vocabulary is a list of [token, score]. */
static int take_scored_token(struct json_reader *reader, struct token *token)
{
    json_t *entry;
    TRY(json_take(reader, &entry));
    token->text = json_to_span(json_array_get(entry, 0));
    int status = json_is_string(json_array_get(entry, 0))
                     ? arena_keep(&reader->arena, &token->text)
                     : fail(EINVAL, "entry %" PRIu64 " of its vocabulary has no token", token->id);
    json_decref(entry);
    return status;
}

static int visit_token(void *context, struct json_reader *reader, struct span name)
{
    struct document *document = context;
    struct token token = {count_tokens(document), name};
    int status = name.data ? json_take_count(reader, &token.id) : take_scored_token(reader, &token);
    TRY(status);
    if (name.data && status == 0)
        return fail(EINVAL, "the token '%.*s' has no id", SPAN_ARGS(name));
    buffer_append(&document->tokens, &token, sizeof token);
    return buffer_status(&document->tokens);
}

static int visit_model(void *document, struct json_reader *reader, struct span name)
{
    return span_is(name, "vocab") ? json_walk(reader, visit_token, document) : json_skip(reader);
}

static int visit_root(void *context, struct json_reader *reader, struct span name)
{
    struct document *document = context;
    if (span_is(name, "model"))
        return json_walk(reader, visit_model, document);
    if (!span_is(name, "added_tokens"))
        return json_skip(reader);
    json_decref(document->added);
    return json_take(reader, &document->added);
}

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

static int place_model_tokens(struct vocabulary *vocabulary, const struct document *document)
{
    const struct token *tokens = (const struct token *)document->tokens.data;
    for (size_t i = 0; i < count_tokens(document); i++) {
        if (tokens[i].id < vocabulary->room && vocabulary->tokens[tokens[i].id].data)
            return fail(EINVAL, "two tokens have id %" PRIu64, tokens[i].id);
        TRY(place(vocabulary, tokens[i].id, tokens[i].text));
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

static int index_tokens(const struct document *document, uint64_t rows, struct buffer *warnings,
                        struct keys **out)
{
    uint64_t count = count_tokens(document);
    if (count == 0)
        return fail(EINVAL, "it has no vocabulary at model.vocab");
    if (count > rows)
        return fail(EINVAL, "it has %" PRIu64 " tokens, but the embedding has %" PRIu64 " rows",
                    count, rows);
    struct vocabulary vocabulary = {.room = MIN(rows, KEYS_LIMIT)};
    vocabulary.tokens = allocate(vocabulary.room, sizeof *vocabulary.tokens);
    if (!vocabulary.tokens)
        return -ENOMEM;
    int status = place_model_tokens(&vocabulary, document);
    if (status >= 0)
        status = place_added_tokens(&vocabulary, document->added, rows);
    if (status >= 0)
        status = make_keys(&vocabulary, warnings, out);
    free(vocabulary.tokens);
    return status;
}

int tokenizer_read(struct file *file, uint64_t rows, struct buffer *warnings, struct keys **out)
{
    struct json_reader reader;
    struct document document = {0};
    int status = json_reader_open(file, 0, (uint64_t)file->stat.st_size, &reader);
    if (status >= 0)
        status = json_walk(&reader, visit_root, &document);
    if (status >= 0)
        status = index_tokens(&document, rows, warnings, out);
    buffer_free(&document.tokens);
    json_decref(document.added);
    json_reader_close(&reader);
    return fail_within(status, "%s", file->path);
}
