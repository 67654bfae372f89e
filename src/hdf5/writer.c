/* writer.c: the command's side of making a new HDF5 file. */
#include "hdf5/writer.h"

#include <stdio.h>
#include <sys/socket.h>

#include "hdf5/channel.h"
#include "hdf5/writer_protocol.h"

int writer_send(int socket, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return -EPIPE;
        done += MAX(sent, 0);
    }
    return 0;
}

int writer_receive(int socket, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t received = recv(socket, (char *)data + done, size - done, MSG_WAITALL);
        if (received == 0 || (received < 0 && errno != EINTR))
            return -EPIPE;
        done += MAX(received, 0);
    }
    return 0;
}

static int ask(struct writer *writer, struct writer_request request, const char *name,
               struct span payload, uint64_t *offset)
{
    struct writer_reply reply;
    request.size = payload.size;
    (void)snprintf(request.name, sizeof request.name, "%s", name);
    if (writer_send(writer->process.socket, &request, sizeof request) < 0 ||
        writer_send(writer->process.socket, payload.data, payload.size) < 0 ||
        writer_receive(writer->process.socket, &reply, sizeof reply) < 0)
        return fail(EIO, "slabfs-hdf5 ended before the file was written");
    if (reply.error) {
        errno = (int)reply.error;
        return fail_errno("cannot write the file");
    }
    if (offset)
        *offset = reply.offset;
    return 0;
}

int writer_start(int descriptor, struct writer *out)
{
    TRY(process_start("write", &out->process));
    int status = channel_send_descriptor(out->process.socket, descriptor);
    if (status == 0)
        status =
            ask(out, (struct writer_request){.verb = WRITER_CREATE}, "", (struct span){}, nullptr);
    return status < 0 ? writer_finish(out, status) : 0;
}

int writer_finish(struct writer *writer, int status)
{
    if (status == 0)
        status = ask(writer, (struct writer_request){.verb = WRITER_CLOSE}, "", (struct span){},
                     nullptr);
    process_finish(&writer->process);
    return status;
}

int writer_add_text(struct writer *writer, const char *name, const char *text)
{
    return ask(writer, (struct writer_request){.verb = WRITER_TEXT}, name, span_of(text), nullptr);
}

int writer_add_count(struct writer *writer, const char *name, uint32_t value)
{
    struct writer_request request = {.verb = WRITER_COUNT, .first = value};
    return ask(writer, request, name, (struct span){}, nullptr);
}

static struct writer_request dataset_request(enum writer_verb verb, struct writer_dataset dataset)
{
    return (struct writer_request){.verb = verb,
                                   .rank = dataset.rank,
                                   .kind = dataset.type->kind,
                                   .item_size = dataset.type->size,
                                   .shape = {dataset.shape[0], dataset.shape[1]}};
}

int writer_reserve(struct writer *writer, struct writer_dataset dataset, uint64_t *offset)
{
    struct writer_request request = dataset_request(WRITER_RESERVE, dataset);
    return ask(writer, request, dataset.path, (struct span){}, offset);
}

int writer_add_zstd(struct writer *writer, struct writer_dataset dataset, uint64_t chunk_rows)
{
    struct writer_request request = dataset_request(WRITER_ZSTD, dataset);
    request.count = chunk_rows;
    return ask(writer, request, dataset.path, (struct span){}, nullptr);
}

int writer_put_chunk(struct writer *writer, uint64_t first_row, struct span frame)
{
    struct writer_request request = {.verb = WRITER_CHUNK, .first = first_row};
    return ask(writer, request, "", frame, nullptr);
}

int writer_add_strings(struct writer *writer, const char *path, uint64_t count)
{
    struct writer_request request = {.verb = WRITER_STRINGS, .rank = 1, .shape = {count}};
    return ask(writer, request, path, (struct span){}, nullptr);
}

int writer_put_strings(struct writer *writer, uint64_t first, size_t count, struct span strings)
{
    struct writer_request request = {.verb = WRITER_STRING_RUN, .first = first, .count = count};
    return ask(writer, request, "", strings, nullptr);
}
