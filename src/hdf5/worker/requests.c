/* requests.c: hands each request to the function that answers it. */
#include "hdf5/worker/requests.h"

static int (*const answers[REQUEST_KINDS])(struct request) = {
    [REQUEST_DESCRIBE] = answer_describe,
    [REQUEST_BATCH] = answer_batch,
    [REQUEST_LIST] = answer_list,
    [REQUEST_LINK] = answer_link,
    [REQUEST_ATTRIBUTES] = answer_attributes,
    [REQUEST_ATTRIBUTE] = answer_attribute,
    [REQUEST_STORED_SIZE] = answer_stored_size,
    [REQUEST_LOCATE] = answer_locate,
    [REQUEST_READ] = answer_read,
    [REQUEST_CONVERT] = answer_convert,
};

static int put_results(enum request_kind kind, uint64_t serial, struct wire *in, struct buffer *out)
{
    struct request request = {.address = wire_take(in), .arguments = in, .out = out};
    TRY(sources_use(serial, &request.source));
    TRY(answers[kind](request));
    if (out->size > MAX_MESSAGE_SIZE)
        return fail(EIO, "it takes more than the limit of %zu GiB", MAX_MESSAGE_SIZE / GIB);
    return buffer_status(out);
}

int requests_answer(enum request_kind kind, uint64_t serial, struct wire in, struct buffer *reply)
{
    reply->size = 0;
    size_t mark = wire_begin_outcome(reply);
    int status = answers[kind] ? put_results(kind, serial, &in, reply) : 0;
    if (status < 0)
        buffer_free(reply);
    wire_settle_outcome(reply, mark, status);
    return status;
}
