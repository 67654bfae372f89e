/* tokenizer.c: gathers tokens by id from a model's vocabulary and from the added tokens. */
#include "formats/tokenizer.h"

#include <inttypes.h>

#include "formats/json_file.h"
#include "formats/json_scan.h"

#define NO_ID UINT64_MAX

struct token {
    uint64_t id;
    struct span text; /* without `data` until it is found */
};

/* What is wanted of the document, which may give it in any order. */
struct document {
    struct buffer model, added; /* of struct token */
};

static size_t count_tokens(const struct buffer *tokens)
{
    return tokens->size / sizeof(struct token);
}

static struct token *token_at(const struct buffer *tokens, size_t index)
{
    return (struct token *)tokens->data + index;
}

static int add_token(struct buffer *tokens, uint64_t id, struct span text)
{
    buffer_append(tokens, &(struct token){id, text}, sizeof(struct token));
    return buffer_status(tokens);
}

static uint64_t id_of(const struct json_item *item)
{
    uint64_t id;
    return item->kind == JSON_KIND_NUMBER && span_to_index(item->text, INT64_MAX, &id) ? id : NO_ID;
}

/* An object from token to id, or for Unigram a list of [token, score]. */
static int visit_vocabulary(struct buffer *tokens, const struct json_item *item)
{
    const struct json_step *entry = &item->path[2], *part = &item->path[3];
    if (item->depth == 3)
        return add_token(tokens, entry->name.data ? id_of(item) : entry->index, entry->name);
    if (item->depth == 4 && !entry->name.data && !part->name.data && part->index == 0 &&
        item->kind == JSON_KIND_STRING)
        token_at(tokens, count_tokens(tokens) - 1)->text = item->text;
    return 0;
}

/* A list of objects, each with an id and a content. */
static int visit_added(struct buffer *tokens, const struct json_item *item)
{
    if (item->depth == 2)
        return add_token(tokens, NO_ID, (struct span){0});
    struct token *token = token_at(tokens, count_tokens(tokens) - 1);
    if (item->depth == 3 && span_is(item->path[2].name, "id"))
        token->id = id_of(item);
    if (item->depth == 3 && span_is(item->path[2].name, "content") &&
        item->kind == JSON_KIND_STRING)
        token->text = item->text;
    return 0;
}

static int visit(void *context, const struct json_item *item)
{
    struct document *document = context;
    const struct json_step *path = item->path;
    if (item->depth > 2 && span_is(path[0].name, "model") && span_is(path[1].name, "vocab"))
        return visit_vocabulary(&document->model, item);
    if (item->depth > 1 && span_is(path[0].name, "added_tokens") && !path[1].name.data)
        return visit_added(&document->added, item);
    return 0;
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

static int place_model_tokens(struct vocabulary *vocabulary, const struct buffer *tokens)
{
    for (size_t i = 0; i < count_tokens(tokens); i++) {
        struct token token = *token_at(tokens, i);
        if (!token.text.data)
            return fail(EINVAL, "entry %zu of its vocabulary has no token", i);
        if (token.id == NO_ID)
            return fail(EINVAL, "the token '%.*s' has no id", SPAN_ARGS(token.text));
        if (token.id < vocabulary->room && vocabulary->tokens[token.id].data)
            return fail(EINVAL, "two tokens have id %" PRIu64, token.id);
        TRY(place(vocabulary, token.id, token.text));
    }
    return 0;
}

static int place_added_tokens(struct vocabulary *vocabulary, const struct buffer *tokens,
                              uint64_t rows)
{
    for (size_t i = 0; i < count_tokens(tokens); i++) {
        struct token token = *token_at(tokens, i);
        if (token.id == NO_ID || !token.text.data)
            return fail(EINVAL, "added token %zu has no id or no content", i);
        if (token.id >= rows)
            vocabulary->rowless++;
        else
            TRY(place(vocabulary, token.id, token.text));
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
    uint64_t count = count_tokens(&document->model);
    if (count == 0)
        return fail(EINVAL, "it has no vocabulary at model.vocab");
    if (count > rows)
        return fail(EINVAL, "it has %" PRIu64 " tokens, but the embedding has %" PRIu64 " rows",
                    count, rows);
    struct vocabulary vocabulary = {.room = MIN(rows, KEYS_LIMIT)};
    vocabulary.tokens = allocate(vocabulary.room, sizeof *vocabulary.tokens);
    if (!vocabulary.tokens)
        return -ENOMEM;
    int status = place_model_tokens(&vocabulary, &document->model);
    if (status >= 0)
        status = place_added_tokens(&vocabulary, &document->added, rows);
    if (status >= 0)
        status = make_keys(&vocabulary, warnings, out);
    free(vocabulary.tokens);
    return status;
}

static int read_document(struct file *file, uint64_t rows, struct buffer *warnings,
                         struct keys **out)
{
    uint64_t size = (uint64_t)file->stat.st_size;
    char *text;
    TRY(json_file_load(file, 0, size, &text));
    struct document document = {0};
    int status = json_scan(text, size, visit, &document);
    if (status >= 0)
        status = index_tokens(&document, rows, warnings, out);
    buffer_free(&document.model);
    buffer_free(&document.added);
    free(text);
    return status;
}

int tokenizer_read(struct file *file, uint64_t rows, struct buffer *warnings, struct keys **out)
{
    return fail_within(read_document(file, rows, warnings, out), "%s", file->path);
}
