/* packed_write.c: writes a table as a packed file. */
#include "formats/packed.h"

#include "array/scan.h"
#include "base/threads.h"
#include "formats/packed_matrix.h"
#include "table/key_index.h"

enum {
    KEYS_AT_ONCE = 1 << 14
};

struct job {
    struct table *table;
    struct packed_output output;
    struct packed_matrix vectors, subwords;
};

static bool has_index(const struct table *table)
{
    return keys_parts(table->parts.keys).slots.size > 0;
}

static int add_attributes(struct writer *writer, const struct table *table)
{
    const struct subwords *subwords = &table->parts.subwords;
    TRY(writer_add_count(writer, PACKED_VERSION_ATTRIBUTE, PACKED_VERSION));
    TRY(writer_add_text(writer, PACKED_HASH_ATTRIBUTE,
                        has_index(table) ? KEY_INDEX_HASH : PACKED_NO_HASH));
    TRY(writer_add_text(writer, PACKED_UNKNOWN_ATTRIBUTE, table->unknown.choice));
    if (!subwords->ngrams)
        return 0;
    TRY(writer_add_count(writer, PACKED_SHORTEST_ATTRIBUTE, subwords->shortest));
    return writer_add_count(writer, PACKED_LONGEST_ATTRIBUTE, subwords->longest);
}

/* An HDF5 string ends at a NUL, so there it is spelt as in a file name. The index has the key. */
static void append_string(struct buffer *out, struct span key)
{
    for (const char *nul; (nul = memchr(key.data, '\0', key.size));) {
        size_t before = nul - key.data;
        buffer_append(out, key.data, before);
        buffer_append_text(out, "%00");
        key = (struct span){nul + 1, key.size - before - 1};
    }
    buffer_append(out, key.data, key.size);
    buffer_append_byte(out, '\0');
}

static int put_keys(void *writer, const void *values, uint64_t first, size_t count)
{
    struct buffer strings = {};
    for (size_t i = 0; i < count; i++)
        append_string(&strings, ((const struct span *)values)[i]);
    int status = buffer_status(&strings);
    if (status == 0)
        status = writer_put_strings(writer, first, count, buffer_span(&strings));
    buffer_free(&strings);
    return status;
}

static int add_keys(struct writer *writer, const struct table *table)
{
    TRY(writer_add_strings(writer, PACKED_KEYS, table->rows));
    for (uint64_t first = 0; first < table->rows; first += KEYS_AT_ONCE) {
        TRY(work_check());
        TRY(scan_run(table->key_array, first, MIN(KEYS_AT_ONCE, table->rows - first), put_keys,
                     writer));
    }
    return 0;
}

static int add_index_part(struct packed_output *output, const char *path, size_t item_size,
                          struct span part)
{
    struct writer_dataset dataset = {
        path, dtype_number(DTYPE_UINT, item_size), 1, {part.size / item_size}};
    uint64_t offset;
    TRY(writer_reserve(&output->writer, dataset, &offset));
    return packed_write_at(output, offset, part);
}

static int add_index(struct packed_output *output, const struct table *table)
{
    if (!has_index(table))
        return 0;
    TRY(keys_need_all(table->parts.keys));
    struct key_parts parts = keys_parts(table->parts.keys);
    TRY(add_index_part(output, PACKED_KEY_BYTES, 1, parts.bytes));
    TRY(add_index_part(output, PACKED_KEY_OFFSETS, sizeof(uint64_t), parts.offsets));
    TRY(add_index_part(output, PACKED_BLOCKS, sizeof(uint64_t), parts.slots));
    /* The parts may have come straight from a mapping. */
    return file_verify(table->file, 0);
}

/* The worker stores the keys while the other cores write the values. */
static int fill_half(void *context, size_t half)
{
    struct job *job = context;
    if (half == 0) {
        TRY(packed_matrix_fill(&job->vectors));
        return packed_matrix_fill(&job->subwords);
    }
    TRY(add_index(&job->output, job->table));
    return add_keys(&job->output.writer, job->table);
}

static int write_contents(struct job *job)
{
    TRY(add_attributes(&job->output.writer, job->table));
    TRY(packed_matrix_add(&job->vectors));
    TRY(packed_matrix_add(&job->subwords));
    return threads_for(2, fill_half, job);
}

int packed_write(struct table *table, struct packing packing, int descriptor)
{
    struct array *vectors = table->parts.vectors, *ngrams = table->parts.subwords.ngrams;
    struct job job = {
        .table = table,
        .output = {.packing = packing, .descriptor = descriptor},
        .vectors = {.output = &job.output, .path = PACKED_VECTORS, .source = vectors},
        .subwords = {.output = &job.output, .path = PACKED_SUBWORDS, .source = ngrams},
    };
    TRY(writer_start(descriptor, &job.output.writer));
    progress_start(&job.output.progress, "packing", table->file->settings->source,
                   vectors->count + (ngrams ? ngrams->count : 0));
    int status = write_contents(&job);
    progress_finish(&job.output.progress);
    return writer_finish(&job.output.writer, status);
}
