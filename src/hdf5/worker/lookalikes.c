/* lookalikes.c: spares libhdf5 the datasets of a large group that are just like one before them. */
#include "hdf5/worker/lookalikes.h"

#include "hdf5/worker/report.h"
#include "source/file.h"

/* The layouts of the HDF5 file format. Later headers have a checksum, which libhdf5 must verify. */
struct prefix {
    uint8_t version, reserved;
    uint16_t message_count;
    uint32_t reference_count, size, padding;
};

struct message {
    uint16_t type, size;
    uint8_t flags, reserved[3];
};

struct __attribute__((packed)) contiguous_layout {
    uint8_t version, class;
    uint64_t address, size;
};

enum {
    MESSAGE_LAYOUT = 8,
    MESSAGE_CONTINUATION = 16,
    LAYOUT_VERSION = 3,
    CLASS_CONTIGUOUS = 1
};

/* Where the header's only layout message has its body; 0 if there is no such thing. */
static size_t find_layout(const char *bytes, size_t size)
{
    size_t found = 0;
    struct message message;
    for (size_t at = sizeof(struct prefix); at + sizeof message <= size; at += message.size) {
        memcpy(&message, bytes + at, sizeof message);
        at += sizeof message;
        if (message.type == MESSAGE_CONTINUATION || message.size > size - at)
            return 0;
        if (message.type != MESSAGE_LAYOUT)
            continue;
        if (found || message.size < sizeof(struct contiguous_layout))
            return 0;
        found = at;
    }
    return found;
}

void header_read(struct source *source, uint64_t address, struct header *out)
{
    out->size = 0;
    uint64_t base;
    if (!source_base(source, &base))
        return;
    uint64_t end = source->size - base;
    struct prefix prefix;
    size_t available = address < end ? MIN(sizeof out->bytes, end - address) : 0;
    if (available < sizeof prefix ||
        file_read_borrowed(source->descriptor, base + address, available, out->bytes) < 0)
        return;
    report_read(available);
    memcpy(&prefix, out->bytes, sizeof prefix);
    size_t size = sizeof prefix + prefix.size;
    size_t at = prefix.version == 1 && size <= available ? find_layout(out->bytes, size) : 0;
    if (at == 0)
        return;
    struct contiguous_layout layout;
    memcpy(&layout, out->bytes + at, sizeof layout);
    if (layout.version != LAYOUT_VERSION || layout.class != CLASS_CONTIGUOUS ||
        layout.address > end || layout.size > end - layout.address)
        return;
    memset(out->bytes + at + offsetof(struct contiguous_layout, address), 0, sizeof layout.address);
    out->address = address;
    out->data_offset = base + layout.address;
    out->data_size = layout.size;
    out->size = size;
}

static void put_start(const struct header *header, struct buffer *out)
{
    wire_begin_outcome(out);
    wire_put(out, DESCRIBES_DATASET);
    wire_put(out, header->address);
}

static void put_end(const struct header *header, struct buffer *out)
{
    wire_put(out, header->data_offset);
    wire_put(out, header->data_size);
}

bool lookalikes_describe(const struct lookalikes *lookalikes, const struct header *header,
                         struct buffer *out)
{
    for (size_t i = 0; header->size && i < MIN(lookalikes->count, MOST_LOOKALIKES); i++) {
        const struct lookalike *known = &lookalikes->known[i];
        if (known->middle.failed || known->header.size != header->size ||
            memcmp(known->header.bytes, header->bytes, header->size) != 0)
            continue;
        put_start(header, out);
        buffer_append(out, known->middle.data, known->middle.size);
        put_end(header, out);
        return true;
    }
    return false;
}

/* Only a description that starts and ends as we would have written it is learnt, which shows that
 * we read the header as libhdf5 does. */
void lookalikes_learn(struct lookalikes *lookalikes, const struct header *header,
                      struct span description)
{
    if (header->size == 0)
        return;
    struct buffer ends = {};
    put_start(header, &ends);
    size_t start = ends.size;
    put_end(header, &ends);
    size_t end = ends.size - start;
    if (!ends.failed && description.size > ends.size &&
        memcmp(description.data, ends.data, start) == 0 &&
        memcmp(description.data + description.size - end, ends.data + start, end) == 0) {
        struct lookalike *known = &lookalikes->known[lookalikes->count++ % MOST_LOOKALIKES];
        known->header = *header;
        known->middle.size = 0;
        buffer_append(&known->middle, description.data + start, description.size - ends.size);
    }
    buffer_free(&ends);
}

void lookalikes_free(struct lookalikes *lookalikes)
{
    for (size_t i = 0; i < MOST_LOOKALIKES; i++)
        buffer_free(&lookalikes->known[i].middle);
}
