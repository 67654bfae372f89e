/* main.c: slabfs-hdf5, the process in which slabfs runs libhdf5. It serves one request at a time.
 */
#include <malloc.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "hdf5/worker/driver.h"
#include "hdf5/worker/filters.h"
#include "hdf5/worker/report.h"
#include "hdf5/worker/requests.h"
#include "hdf5/worker/values.h"
#include "hdf5/worker/writer.h"

#define MOST_IDLE_BUFFER (8 * MIB)

enum {
    EXIT_USAGE = 2
};

static int take_file(struct wire *in, uint64_t *serial)
{
    *serial = wire_take(in);
    if (!wire_take(in))
        return 0;
    int descriptor = channel_receive_descriptor(STDIN_FILENO);
    TRY(descriptor);
    return sources_add(*serial, descriptor);
}

/* Returns the kind of the request, or a failure after which this process cannot go on. */
static int handle(struct wire in, struct buffer *reply)
{
    for (size_t count = wire_take_count(&in); count > 0; count--)
        sources_remove(wire_take(&in));
    enum request_kind kind = wire_take_at_most(&in, REQUEST_KINDS - 1);
    uint64_t serials[MAX_REQUEST_FILES] = {};
    size_t count = wire_take_at_most(&in, MAX_REQUEST_FILES);
    for (size_t i = 0; i < count; i++)
        TRY(take_file(&in, &serials[i]));
    if (kind == REQUEST_EXIT)
        sources_remove_all();
    if (kind == REQUEST_PLAY)
        play_script(serials, count, in, reply);
    else
        (void)requests_answer(kind, serials[0], in, reply);
    TRY(buffer_status(reply));
    return (int)kind;
}

static int serve(struct channel *channel)
{
    struct buffer request = {};
    struct buffer reply = {};
    int result = REQUEST_NOTHING;
    while (result >= 0 && result != REQUEST_EXIT) {
        request.size = reply.size = 0;
        result = channel_receive(channel, &request);
        if (result == 0)
            result = handle(wire_of(buffer_span(&request)), &reply);
        if (result >= 0)
            channel_send(channel, buffer_span(&reply));
        /* After the reply, so that the daemon does not wait for it. */
        sources_trim();
        if (reply.capacity > MOST_IDLE_BUFFER)
            buffer_free(&reply);
        if (result == REQUEST_NOTHING)
            malloc_trim(0);
    }
    buffer_free(&request);
    buffer_free(&reply);
    return result;
}

static int run_reader(void)
{
    /* Crashes on damaged files are expected, and must not litter the disk. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Each open file and each read allocates large blocks; fresh pages cost more than the work. */
    mallopt(M_MMAP_THRESHOLD, (int)MOST_IDLE_BUFFER);
    mallopt(M_TRIM_THRESHOLD, 2 * (int)MOST_IDLE_BUFFER);
    /* The first would hide the mark of an unfinished writer, and the second replace our driver. */
    unsetenv("HDF5_USE_FILE_LOCKING");
    unsetenv("HDF5_DRIVER");
    struct channel channel;
    TRY(channel_accept(&channel, STDIN_FILENO));
    report_start(channel.memory);
    /* We close every file ourselves, and libhdf5's own clean-up can spin after damage. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    TRY(driver_start());
    TRY(filters_start());
    TRY(values_start());
    return serve(&channel);
}

int main(int count, char **arguments)
{
    /* Started through a descriptor, the process may be named after its number. */
    prctl(PR_SET_NAME, "slabfs-hdf5");
    if (count == 2 && strcmp(arguments[1], "write") == 0)
        return writer_main(STDIN_FILENO);
    if (count == 2 && strcmp(arguments[1], "read") == 0)
        return run_reader() < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    fputs("slabfs-hdf5: slabfs starts this program itself; see slabfs --help\n", stderr);
    return EXIT_USAGE;
}
