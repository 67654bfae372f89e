/* subwords.c: how fastText composes a word from its character n-grams. */
#include "table/subwords.h"

#include "array/value.h"
#include "base/stats.h"
#include "base/vector.h"
#include "base/work.h"

#define FNV_OFFSET UINT32_C(2166136261)
#define FNV_PRIME UINT32_C(16777619)

enum {
    BATCH = 32,
    PREFETCHED = 256 /* bytes of a row; more would crowd out those of the next */
};

/* Rows are added in fastText's order and in float32, so that they round as they do there. */
struct sum {
    const struct subwords *subwords;
    float *vector;
    const char *mapped; /* the n-grams' rows, or nullptr */
    float *widened;     /* room for a row, and for another as stored */
    uint64_t waiting[BATCH];
    size_t waiting_count;
    uint64_t terms;
};

int subwords_check(const struct subwords *subwords, uint64_t dimensions)
{
    const struct array *ngrams = subwords->ngrams;
    if (!ngrams)
        return 0;
    if (ngrams->rank != 2 || ngrams->shape[0] == 0 || ngrams->shape[1] != dimensions ||
        ngrams->type->kind != DTYPE_FLOAT || ngrams->type->size > sizeof(float))
        return fail(EINVAL,
                    "the subwords are not a float32 or float16 matrix as wide as the vectors");
    if (subwords->longest > SUBWORDS_LONGEST)
        return fail(EINVAL, "subwords of %u characters are past the limit of %d", subwords->longest,
                    SUBWORDS_LONGEST);
    return 0;
}

VECTORISED static void add_row(float *restrict vector, const char *restrict row, size_t dimensions)
{
    for (size_t i = 0; i < dimensions; i++) {
        float value;
        memcpy(&value, row + i * sizeof value, sizeof value);
        vector[i] += value;
    }
}

VECTORISED static void scale(float *vector, size_t dimensions, float factor)
{
    for (size_t i = 0; i < dimensions; i++)
        vector[i] *= factor;
}

static int add_waiting(struct sum *sum)
{
    struct array *ngrams = sum->subwords->ngrams;
    size_t dimensions = ngrams->shape[1];
    TRY(work_check());
    for (size_t i = 0; i < sum->waiting_count; i++) {
        const void *row = sum->widened + dimensions;
        if (sum->mapped)
            row = sum->mapped + sum->waiting[i] * rows_size(ngrams);
        else
            TRY(array_read_run(ngrams, sum->waiting[i] * dimensions, dimensions,
                               sum->widened + dimensions, nullptr));
        if (ngrams->type->size != sizeof(float)) {
            values_to_float(ngrams->type, row, dimensions, sum->widened);
            row = sum->widened;
        }
        add_row(sum->vector, row, dimensions);
    }
    sum->terms += sum->waiting_count;
    sum->waiting_count = 0;
    return 0;
}

/* The row is fetched while the next n-grams are hashed. */
static int add_ngram(struct sum *sum, uint32_t hash)
{
    const struct array *ngrams = sum->subwords->ngrams;
    uint64_t row = sum->waiting[sum->waiting_count++] = hash % ngrams->shape[0];
    if (sum->mapped)
        rows_prefetch(sum->mapped + row * rows_size(ngrams), MIN(rows_size(ngrams), PREFETCHED));
    return sum->waiting_count == BATCH ? add_waiting(sum) : 0;
}

/* A byte of "<WORD>". */
static unsigned char marked_byte(struct span word, size_t at)
{
    return at == 0 ? '<' : at > word.size ? '>' : (unsigned char)word.data[at - 1];
}

static bool continues_character(unsigned char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* FNV-1a, except that fastText sign-extends each byte. */
static uint32_t hash_byte(uint32_t hash, unsigned char byte)
{
    return (hash ^ (byte < 0x80 ? byte : byte | UINT32_C(0xFFFFFF00))) * FNV_PRIME;
}

static int add_ngrams_from(struct sum *sum, struct span word, size_t start)
{
    const struct subwords *subwords = sum->subwords;
    size_t end = word.size + 2, at = start;
    uint32_t hash = FNV_OFFSET;
    for (unsigned length = 1; length <= subwords->longest && at < end; length++) {
        do
            hash = hash_byte(hash, marked_byte(word, at++));
        while (at < end && continues_character(marked_byte(word, at)));
        bool is_lone_mark = length == 1 && (start == 0 || at == end);
        if (length >= subwords->shortest && !is_lone_mark)
            TRY(add_ngram(sum, hash));
    }
    return 0;
}

static int add_ngrams(struct sum *sum, struct span word)
{
    if (span_is(word, "</s>"))
        return 0;
    for (size_t start = 0; start < word.size + 2; start++)
        if (!continues_character(marked_byte(word, start)))
            TRY(add_ngrams_from(sum, word, start));
    return add_waiting(sum);
}

int subwords_compose(const struct subwords *subwords, const struct span *words, size_t count,
                     bool are_known, float *vectors)
{
    size_t dimensions = subwords->ngrams->shape[1], added = 0;
    struct sum sum = {.subwords = subwords,
                      .mapped = rows_map(subwords->ngrams, subwords->placement)};
    sum.widened = allocate_uninitialised(2 * dimensions, sizeof(float));
    if (!sum.widened)
        return -ENOMEM;
    if (!are_known)
        memset(vectors, 0, count * dimensions * sizeof(float));
    int status = 0;
    for (size_t i = 0; i < count && status >= 0; i++) {
        sum.vector = vectors + i * dimensions;
        sum.terms = are_known;
        status = add_ngrams(&sum, words[i]);
        scale(sum.vector, dimensions, sum.terms ? (float)(1.0 / (double)sum.terms) : 1);
        added += sum.terms - are_known;
    }
    free(sum.widened);
    if (!sum.mapped)
        return status;
    stats_add(COUNT_BYTES_READ_FROM_SOURCE, (int64_t)(added * rows_size(subwords->ngrams)));
    return file_verify(subwords->placement.file, status);
}
