/* container_fuzz.c: any bytes as a compressed file or an archive, read through to the end. */
#include "file_of_bytes.h"
#include "open/reader.h"

enum {
    MOST_READS = 64 /* bombs are for the inflation limit to stop, a layer above */
};

static void read_members(struct reader *reader)
{
    static char block[64 * KIB];
    struct reader_member member;
    for (int reads = 0; reads < MOST_READS && reader_next(reader, &member) > 0; reads++) {
        size_t size = member.has_content;
        while (size > 0 && reads++ < MOST_READS)
            if (reader_read(reader, block, sizeof block, &size) < 0)
                return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct settings settings = {};
    struct file *file = file_of_bytes(&settings, data, size);
    enum container_kind kind;
    struct reader *reader;
    if (container_detect(file, &kind) >= 0 && kind != CONTAINER_NONE &&
        reader_open(file, kind, &reader) >= 0) {
        read_members(reader);
        reader_close(reader);
    }
    file_unref(file);
    return 0;
}
