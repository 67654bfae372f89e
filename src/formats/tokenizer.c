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
struct vocabulary {
    struct span *tokens; /* by id; without `data` where no token has it */
    uint64_t room, count;
    uint64_t entries, named; /* of the model's vocabulary, and how many of them have a token */
    struct token unplaced;   /* the first of them whose id is past the room */
    struct buffer added;     /* of struct token */
    uint64_t rowless;        /* added tokens whose id is past the room */
};

static size_t count_tokens(const struct buffer *tokens)
{
    return tokens->size / sizeof(struct token);
}

static struct token *token_at(const struct buffer *tokens, size_t index)
{
    return (struct token *)tokens->data + index;
}

static uint64_t id_of(const struct json_item *item)
{
    uint64_t id;
    return item->kind == JSON_KIND_NUMBER && span_to_index(item->text, INT64_MAX, &id) ? id : NO_ID;
}

static void place(struct vocabulary *vocabulary, struct token token)
{
    vocabulary->tokens[token.id] = token.text;
    vocabulary->count = MAX(vocabulary->count, token.id + 1);
}

static int place_model_token(struct vocabulary *vocabulary, struct token token)
{
    if (token.id == NO_ID)
        return fail(EINVAL, "the token '%.*s' has no id", SPAN_ARGS(token.text));
    if (token.id < vocabulary->count && vocabulary->tokens[token.id].data)
        return fail(EINVAL, "two tokens have id %" PRIu64, token.id);
    vocabulary->named++;
    if (token.id < vocabulary->room)
        place(vocabulary, token);
    else if (!vocabulary->unplaced.text.data)
        vocabulary->unplaced = token;
    return 0;
}

static int check_named(const struct vocabulary *vocabulary)
{
    if (vocabulary->named < vocabulary->entries)
        return fail(EINVAL, "entry %" PRIu64 " of its vocabulary has no token", vocabulary->named);
    return 0;
}

/* An object from token to id, or for Unigram a list of [token, score]. */
static int visit_vocabulary(struct vocabulary *vocabulary, const struct json_item *item)
{
    const struct json_step *entry = &item->path[2], *part = &item->path[3];
    if (item->depth == 3) {
        TRY(check_named(vocabulary));
        vocabulary->entries++;
        if (entry->name.data)
            return place_model_token(vocabulary, (struct token){id_of(item), entry->name});
    }
    if (item->depth == 4 && !entry->name.data && !part->name.data && part->index == 0 &&
        item->kind == JSON_KIND_STRING)
        return place_model_token(vocabulary, (struct token){entry->index, item->text});
    return 0;
}

/* A list of objects, each with an id and a content. */
static int visit_added(struct buffer *tokens, const struct json_item *item)
{
    if (item->depth == 2) {
        buffer_append(tokens, &(struct token){.id = NO_ID}, sizeof(struct token));
        return buffer_status(tokens);
    }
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
    struct vocabulary *vocabulary = context;
    const struct json_step *path = item->path;
    if (item->depth > 2 && span_is(path[0].name, "model") && span_is(path[1].name, "vocab"))
        return visit_vocabulary(vocabulary, item);
    if (item->depth > 1 && span_is(path[0].name, "added_tokens") && !path[1].name.data)
        return visit_added(&vocabulary->added, item);
    return 0;
}

static int check_model_tokens(const struct vocabulary *vocabulary, uint64_t rows)
{
    if (vocabulary->entries == 0)
        return fail(EINVAL, "it has no vocabulary at model.vocab");
    if (vocabulary->entries > rows)
        return fail(EINVAL, "it has %" PRIu64 " tokens, but the embedding has %" PRIu64 " rows",
                    vocabulary->entries, rows);
    if (vocabulary->unplaced.text.data)
        return fail(EINVAL, "the token '%.*s' has id %" PRIu64 ", for which there is no row",
                    SPAN_ARGS(vocabulary->unplaced.text), vocabulary->unplaced.id);
    return check_named(vocabulary);
}

static int place_added_tokens(struct vocabulary *vocabulary)
{
    for (size_t i = 0; i < count_tokens(&vocabulary->added); i++) {
        struct token token = *token_at(&vocabulary->added, i);
        if (token.id == NO_ID || !token.text.data)
            return fail(EINVAL, "added token %zu has no id or no content", i);
        if (token.id < vocabulary->room)
            place(vocabulary, token);
        else
            vocabulary->rowless++;
    }
    return 0;
}

static int make_keys(const struct vocabulary *vocabulary, struct buffer *warnings,
                     struct keys **out)
{
    struct key_list list = {};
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

static int read_document(struct file *file, uint64_t rows, struct buffer *warnings,
                         struct keys **out)
{
    uint64_t size = (uint64_t)file->stat.st_size;
    char *text;
    TRY(json_file_load(file, 0, size, &text));
    struct vocabulary vocabulary = {.room = MIN(rows, KEYS_LIMIT)};
    vocabulary.tokens = allocate(vocabulary.room, sizeof *vocabulary.tokens);
    int status = vocabulary.tokens ? json_scan(text, size, visit, &vocabulary) : -ENOMEM;
    if (status >= 0)
        status = check_model_tokens(&vocabulary, rows);
    if (status >= 0)
        status = place_added_tokens(&vocabulary);
    if (status >= 0)
        status = make_keys(&vocabulary, warnings, out);
    buffer_free(&vocabulary.added);
    free(vocabulary.tokens);
    free(text);
    return status;
}

int tokenizer_read(struct file *file, uint64_t rows, struct buffer *warnings, struct keys **out)
{
    return fail_within(read_document(file, rows, warnings, out), "%s", file->path);
}
