/* gzip.c: gzip through ISA-L. libarchive ignores the checksum, libdeflate cannot stream, and zlib
 * takes three times as long. */
#include "open/gzip.h"

#include <isa-l/igzip_lib.h>

#include "base/lazy_library.h"
#include "base/memory.h"

static typeof(isal_inflate_init) *start_stream;
static typeof(isal_read_gzip_header) *read_header;
static typeof(isal_inflate) *inflate;

static const struct lazy_function functions[] = {{"isal_inflate_init", &start_stream},
                                                 {"isal_read_gzip_header", &read_header},
                                                 {"isal_inflate", &inflate}};
static struct lazy_library library = {"libisal.so.2", functions, COUNT_OF(functions), {}};

enum phase {
    BETWEEN_STREAMS,
    IN_HEADER,
    IN_BODY
};

struct gzip {
    gzip_input *input;
    void *context;
    enum phase phase;
    /* Left to itself, isal_inflate misreads a header that spans two inputs (intel/isa-l#224). */
    struct isal_gzip_header header;
    struct inflate_state state;
};

int gzip_open(gzip_input *input, void *context, struct gzip **out)
{
    TRY(lazy_library_load(&library));
    if (!(*out = allocate(1, sizeof **out)))
        return -ENOMEM;
    (*out)->input = input;
    (*out)->context = context;
    return 0;
}

void gzip_close(struct gzip *gzip)
{
    free(gzip);
}

static int fail_damaged(int result)
{
    return fail(EIO, "cannot unpack this gzip file: %s",
                result == ISAL_INCORRECT_CHECKSUM ? "its checksum does not match"
                : result == ISAL_INVALID_WRAPPER  ? "something other than gzip follows its data"
                                                  : "it is damaged or cut off");
}

/* Passes zeros, which pad a file to a tape block, and starts a stream at any other byte. */
static void find_stream(struct gzip *gzip)
{
    struct inflate_state *state = &gzip->state;
    uint8_t *next = state->next_in, *end = next + state->avail_in;
    while (next < end && *next == 0)
        next++;
    if (next < end) {
        start_stream(state);
        state->crc_flag = ISAL_GZIP_NO_HDR_VER;
        gzip->header = (struct isal_gzip_header){};
        gzip->phase = IN_HEADER;
    }
    state->next_in = next;
    state->avail_in = (uint32_t)(end - next);
}

/* Returns how many bytes it wrote, or a failure. */
static int advance(struct gzip *gzip, uint8_t *out, size_t room)
{
    struct inflate_state *state = &gzip->state;
    if (gzip->phase == BETWEEN_STREAMS) {
        find_stream(gzip);
        return 0;
    }
    state->next_out = out;
    state->avail_out = (uint32_t)MIN(room, GIB);
    int result = gzip->phase == IN_HEADER ? read_header(state, &gzip->header) : inflate(state);
    if (result < 0)
        return fail_damaged(result);
    if (result == ISAL_DECOMP_OK)
        gzip->phase = state->block_state == ISAL_BLOCK_FINISH ? BETWEEN_STREAMS : IN_BODY;
    return (int)(state->next_out - out);
}

int gzip_read(struct gzip *gzip, void *out, size_t room, size_t *size)
{
    struct inflate_state *state = &gzip->state;
    for (*size = 0; *size < room;) {
        if (state->avail_in == 0) {
            int got = gzip->input(gzip->context, &state->next_in);
            TRY(got);
            state->avail_in = (uint32_t)got;
        }
        bool is_at_end = state->avail_in == 0;
        int written = advance(gzip, (uint8_t *)out + *size, room - *size);
        TRY(written);
        *size += (size_t)written;
        if (is_at_end && written == 0)
            return gzip->phase == BETWEEN_STREAMS ? 0 : fail_damaged(ISAL_END_INPUT);
    }
    return 0;
}
