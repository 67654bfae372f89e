#include "view/content.h"

#include "base/stats.h"
#include "base/work.h"
#include "view/content_readers.h"

/* Up to here the kernel's own read-ahead covers a body in a few requests. */
#define SMALL_BODY (512 * KIB)

struct content {
    struct refs refs;
    struct encoder *encoder;
    struct once prepared, planned, measured;
    bool is_quick;
    struct body body;
    struct readers *readers; /* nullptr where nothing is gained by working ahead */
    /* A pass that has met damage would only meet it again, for each page that is read. */
    int failure;
    char *cause;
};

int content_new(struct encoder *encoder, struct content **out)
{
    struct content *content = allocate(1, sizeof *content);
    if (!content) {
        encoder_free(encoder);
        return -ENOMEM;
    }
    const struct array *array = encoder->array;
    content->encoder = encoder;
    content->is_quick = !encoder->ops->prepare && (!array || array->count == 0 ||
                                                   (encoder->width && !array->type->is_variable));
    *out = content;
    return 0;
}

int content_of_array(struct array *array, const struct view *view, struct text_style style,
                     struct content **out)
{
    struct encoder *encoder;
    TRY(view->open(array, style, &encoder));
    return content_new(encoder, out);
}

int content_of_bytes(struct buffer *bytes, struct content **out)
{
    struct encoder *encoder;
    int status = buffer_status(bytes);
    if (status >= 0)
        status = encoder_new(sizeof *encoder, nullptr, nullptr, &encoder);
    if (status < 0) {
        buffer_free(bytes);
        return status;
    }
    encoder->header = *bytes;
    *bytes = (struct buffer){};
    return content_new(encoder, out);
}

struct content *content_ref(struct content *content)
{
    if (content)
        refs_take(&content->refs);
    return content;
}

void content_unref(struct content *content)
{
    if (!content || !refs_drop(&content->refs))
        return;
    readers_free(content->readers);
    body_free(&content->body);
    encoder_free(content->encoder);
    free(content->cause);
    free(content);
}

static int prepare(void *context)
{
    struct encoder *encoder = ((struct content *)context)->encoder;
    if (encoder->ops->prepare)
        TRY(encoder->ops->prepare(encoder));
    TRY(buffer_status(&encoder->header));
    return buffer_status(&encoder->footer);
}

static int plan(void *context)
{
    struct content *content = context;
    TRY(once_run(&content->prepared, prepare, content));
    return body_plan(&content->body, content->encoder);
}

static int measure(void *context)
{
    struct content *content = context;
    int status = once_run(&content->planned, plan, content);
    if (status == 0)
        status = body_measure(&content->body);
    if (status < 0 && !error_is_transient(status)) {
        content->cause = copy_text(error_text(), strlen(error_text()));
        content->failure = content->cause ? status : 0;
        return content->cause ? 0 : -ENOMEM;
    }
    /* Without memory to follow readers, they are served one request at a time. */
    if (status == 0 && content->body.size > SMALL_BODY && !body_is_plain_copy(&content->body))
        (void)readers_new(content, &content->body, &content->readers);
    return status;
}

bool content_size_is_quick(struct content *content)
{
    return content->is_quick || once_is_done(&content->measured);
}

int content_size(struct content *content, uint64_t *size)
{
    TRY(once_run(&content->measured, measure, content));
    if (content->failure < 0) {
        error_set("%s", content->cause);
        return content->failure;
    }
    *size = content->encoder->header.size + content->body.size + content->encoder->footer.size;
    return *size <= INT64_MAX ? 0 : fail(EFBIG, "it would be larger than a file can be");
}

/* Renders just the blocks that a range of the body overlaps. */
static int render_range(const struct body *body, uint64_t offset, size_t size, char *out)
{
    uint64_t first = body_block_at(body, offset);
    uint64_t end = body_block_at(body, offset + size - 1) + 1;
    uint64_t start = body_offset_of(body, first);
    size_t whole_size = body_offset_of(body, end) - start;
    if (whole_size == size)
        return body_render(body, first, end, out);
    char *whole = cache_borrow(whole_size);
    int status = whole ? body_render(body, first, end, whole) : -ENOMEM;
    if (status == 0)
        memcpy(out, whole + (offset - start), size);
    cache_return(whole, whole_size);
    return status;
}

/* The answer to one read, as runs of bytes that stay in place until it has been sent. */
struct answer {
    struct iovec runs[CONTENT_MOST_RUNS];
    int run_count;
    struct cache_entry *pieces[2];
    char *tail, *rendered;
    size_t tail_size, rendered_size;
};

static void answer_add(struct answer *answer, const char *data, size_t size)
{
    answer->runs[answer->run_count++] = (struct iovec){(void *)data, size};
}

/* Adds what `bytes`, which start at `start`, have of the range [offset, end). */
static void answer_add_overlap(struct answer *answer, const struct buffer *bytes, uint64_t start,
                               uint64_t offset, uint64_t end)
{
    uint64_t from = MAX(offset, start);
    uint64_t to = MIN(end, start + bytes->size);
    if (from < to)
        answer_add(answer, bytes->data + (from - start), to - from);
}

/* Copies the last run out of the first piece, so that the next can have that one's memory. */
static int answer_let_go(struct answer *answer)
{
    struct iovec *run = &answer->runs[answer->run_count - 1];
    answer->tail_size = run->iov_len;
    if (!(answer->tail = cache_borrow(answer->tail_size)))
        return -ENOMEM;
    run->iov_base = memcpy(answer->tail, run->iov_base, run->iov_len);
    cache_release(answer->pieces[0]);
    answer->pieces[0] = nullptr;
    return 0;
}

static int answer_add_body(struct answer *answer, struct content *content, uint64_t offset,
                           uint64_t end)
{
    struct reader *reader =
        content->readers ? readers_note(content->readers, offset, end - offset) : nullptr;
    for (size_t i = 0; reader && offset < end && i < COUNT_OF(answer->pieces); i++) {
        uint64_t start;
        if (i > 0 && answer->pieces[0]->size > cache_limit() / 4)
            TRY(answer_let_go(answer));
        TRY(reader_piece(reader, offset, &answer->pieces[i], &start));
        if (!answer->pieces[i])
            break;
        size_t size = MIN(end, start + answer->pieces[i]->size) - offset;
        answer_add(answer, (char *)answer->pieces[i]->data + (offset - start), size);
        offset += size;
    }
    if (offset == end)
        return 0;
    answer->rendered_size = end - offset;
    if (!(answer->rendered = cache_borrow(answer->rendered_size)))
        return -ENOMEM;
    answer_add(answer, answer->rendered, answer->rendered_size);
    return render_range(&content->body, offset, answer->rendered_size, answer->rendered);
}

int content_read(struct content *content, uint64_t offset, size_t size, content_reply *reply,
                 void *context)
{
    uint64_t total;
    TRY(content_size(content, &total));
    offset = MIN(offset, total);
    uint64_t end = offset + MIN(size, total - offset);
    uint64_t body_start = content->encoder->header.size;
    uint64_t body_end = body_start + content->body.size;

    struct answer answer = {};
    int status = 0;
    answer_add_overlap(&answer, &content->encoder->header, 0, offset, end);
    if (MAX(offset, body_start) < MIN(end, body_end))
        status = answer_add_body(&answer, content, MAX(offset, body_start) - body_start,
                                 MIN(end, body_end) - body_start);
    answer_add_overlap(&answer, &content->encoder->footer, body_end, offset, end);
    if (status == 0) {
        stats_add(COUNT_BYTES_SERVED, (int64_t)(end - offset));
        reply(context, answer.runs, answer.run_count);
    }
    for (size_t i = 0; i < COUNT_OF(answer.pieces); i++)
        cache_release(answer.pieces[i]);
    cache_return(answer.tail, answer.tail_size);
    cache_return(answer.rendered, answer.rendered_size);
    return status;
}

int content_stream(struct content *content, content_sink *sink, void *context)
{
    TRY(once_run(&content->planned, plan, content));
    const struct encoder *encoder = content->encoder;
    if (encoder->header.size)
        TRY(sink(context, encoder->header.data, encoder->header.size));
    TRY(body_stream(&content->body, sink, context));
    return encoder->footer.size ? sink(context, encoder->footer.data, encoder->footer.size) : 0;
}
