/* safetensors.c: a file of tensors, whose token embedding is a table if a vocabulary is at hand. */
#include <inttypes.h>

#include "array/basic.h"
#include "formats/keys_file.h"
#include "formats/model2vec.h"
#include "formats/tensors.h"
#include "formats/tokenizer.h"
#include "source/confine.h"

static bool recognise(const struct format *, const struct input *input)
{
    const char *head = input->head.data;
    return input->head.size >= 10 && load_uint32(head + 4) == 0 && head[8] == '{' && head[9] &&
           strchr("\"} \n", head[9]);
}

/* How likely a tensor of this name is the token embedding; 0 if it is not. */
static size_t rank_name(struct span name)
{
    static const char *const endings[] = {"embed.weight",
                                          "embeddings.weight",
                                          "embedding.weight",
                                          "token_embedding.weight",
                                          "tok_embeddings.weight",
                                          "embed_in.weight",
                                          "wte.weight",
                                          "embed_tokens.weight",
                                          "shared.weight",
                                          "word_embedding.weight",
                                          "word_embeddings.weight"};
    if (span_is(name, "embeddings"))
        return COUNT_OF(endings) + 1;
    for (size_t i = COUNT_OF(endings); i > 0; i--) {
        size_t size = strlen(endings[i - 1]);
        if (span_ends_with(name, endings[i - 1]) &&
            (name.size == size || name.data[name.size - size - 1] == '.'))
            return i;
    }
    return 0;
}

/* Leaves `*name` without data if no tensor is named like an embedding. */
static void find_embedding(const struct listing *tensors, struct span *name)
{
    size_t best = 0;
    for (size_t i = 0; i < listing_count(tensors); i++) {
        size_t rank = rank_name(listing_at(tensors, i)->name);
        if (rank > best) {
            best = rank;
            *name = listing_at(tensors, i)->name;
        }
    }
}

/* For an embedding that the user did not name. A quantised one has its scales beside it. */
static int check_choice(const struct listing *tensors, struct span name, struct table_parts *parts)
{
    struct span stem = {name.data,
                        name.size - (span_ends_with(name, ".weight") ? strlen("weight") : 0)};
    for (size_t i = 0; i < listing_count(tensors); i++) {
        struct span other = listing_at(tensors, i)->name;
        bool is_scale =
            other.size > stem.size && memcmp(other.data, stem.data, stem.size) == 0 &&
            memmem(other.data + stem.size, other.size - stem.size, "scale", strlen("scale"));
        if (is_scale && dtype_is_integer(parts->vectors->type))
            return fail(EINVAL,
                        "the embedding is quantised, with its scales in '%.*s': save it as floats, "
                        "or give --vectors %.*s for the stored integers",
                        SPAN_ARGS(other), SPAN_ARGS(name));
        if (rank_name(other) && rank_name(other) == rank_name(name) && !span_equal(other, name))
            buffer_printf(&parts->warnings,
                          "the vectors are '%.*s', but could be '%.*s': choose with --vectors\n",
                          SPAN_ARGS(name), SPAN_ARGS(other));
    }
    return 0;
}

/* Sets `*out` to nullptr if there is none. */
static int open_vocabulary(const struct input *input, struct file **out, bool *is_json)
{
    static const char *const names[] = {"tokenizer.json", "vocab.txt"};
    struct file *origin = input->origin;
    const char *keys = origin->settings->keys;
    if (keys) {
        *is_json = span_ends_with(span_of(keys), ".json");
        return keys_file_open(origin, out);
    }
    /* Beside the file itself first, then beside the symlink to it. */
    for (size_t i = 0; input->directory && i < 2 * COUNT_OF(names); i++) {
        const char *name = names[i % COUNT_OF(names)];
        *is_json = name == names[0];
        int status = i < COUNT_OF(names) ? confine_open(origin, name, out)
                                         : confine_open_beside(origin, input->directory, name, out);
        if (status != -ENOENT)
            return status;
    }
    *out = nullptr;
    return 0;
}

static int optional_tensor(struct object *tensors, const char *name, struct array **out)
{
    struct placement unused;
    int status = tensors_array(tensors, span_of(name), &unused, out);
    return status == -ENOENT ? 0 : status;
}

static int open_embedding(struct object *tensors, struct span name, struct table_parts *parts)
{
    TRY(tensors_array(tensors, name, &parts->placement, &parts->vectors));
    if (parts->vectors->rank != 2 || !dtype_is_real(parts->vectors->type))
        return fail(EINVAL, "the tensor '%.*s' is not a matrix of numbers", SPAN_ARGS(name));
    TRY(format_check_dimensions(parts->vectors->shape[1]));
    if (!span_is(name, "embeddings") && !span_is(name, "embedding.weight"))
        return 0;
    struct array *mapping = nullptr, *weights = nullptr;
    int status = optional_tensor(tensors, "mapping", &mapping);
    if (status >= 0)
        status = optional_tensor(tensors, "weights", &weights);
    if (status >= 0)
        status = model2vec_apply(mapping, weights, parts);
    array_unref(mapping);
    array_unref(weights);
    return status;
}

/* Models pad their embedding to a round number of rows, which no token has. */
static int drop_padding(struct table_parts *parts)
{
    uint64_t tokens = keys_count(parts->keys), rows = parts->vectors->shape[0];
    if (tokens >= rows)
        return 0;
    buffer_printf(&parts->warnings, "the last %" PRIu64 " of the tensor's rows have no token\n",
                  rows - tokens);
    struct selection used = {2, {{0, tokens, 1}, rows_all_columns(parts->vectors)}};
    struct array *vectors;
    TRY(array_slice(parts->vectors, &used, 0, &vectors));
    array_unref(parts->vectors);
    parts->vectors = vectors;
    return 0;
}

static int read_table(const struct input *input, struct span name, struct reading *out)
{
    struct file *origin = input->origin;
    struct table_parts *parts = &out->parts;
    struct file *vocabulary;
    bool is_json = false;
    TRY(open_vocabulary(input, &vocabulary, &is_json));
    if (!vocabulary)
        return input->vectors ? open_embedding(out->beside, name, parts) : 0;
    int status = open_embedding(out->beside, name, parts);
    if (status >= 0 && is_json)
        status =
            tokenizer_read(vocabulary, parts->vectors->shape[0], &parts->warnings, &parts->keys);
    else if (status >= 0)
        status = keys_file_read(vocabulary, parts->vectors->shape[0], &parts->keys);
    file_unref(vocabulary);
    TRY(status);
    /* A list that the user gives must match, as it must for any other format. */
    return origin->settings->keys && !is_json ? 0 : drop_padding(parts);
}

static int read_safetensors(const struct format *, const struct input *input, struct reading *out)
{
    const struct settings *settings = input->origin->settings;
    TRY(tensors_open(input, &out->beside));
    struct listing tensors = {};
    struct span name = {};
    int status = object_list(out->beside, &tensors);
    if (input->vectors)
        name = span_of(input->vectors + (input->vectors[0] == '/'));
    else if (listing_count(&tensors) == 1 && settings->keys)
        name = listing_at(&tensors, 0)->name;
    else
        find_embedding(&tensors, &name);
    if (status >= 0 && name.data)
        status = read_table(input, name, out);
    else if (status >= 0 && settings->keys)
        status = fail(EINVAL, "no tensor is named like a token embedding: name one with --vectors");
    if (status >= 0 && name.data && out->parts.vectors && !input->vectors)
        status = check_choice(&tensors, name, &out->parts);
    listing_free(&tensors);
    return status;
}

const struct format safetensors_format = {
    .name = "safetensors", .recognise = recognise, .read = read_safetensors};
