/* reader.c: feeds a file to libarchive, or to gzip.h, and checks what they leave unchecked. */
#include "open/reader.h"

#include <locale.h>
#include <stdckdint.h>

#include "base/work.h"
#include "open/gzip.h"
#include "open/libarchive.h"

#define INPUT_SIZE (64 * KIB)

struct reader {
    struct file *file;
    enum container_kind kind;
    uint64_t position, input_size;
    int input_status; /* libarchive would replace our cause with one of its own */

    struct archive *archive; /* nullptr for gzip */
    uint64_t unread;         /* of a tar member */
    locale_t locale, previous_locale;

    struct gzip *gzip;

    unsigned char input[INPUT_SIZE];
};

static int fail_damaged(const struct reader *reader, const char *cause)
{
    return fail(EIO, "cannot unpack this %s file: %s", container_name(reader->kind),
                cause ? cause : "it is damaged or cut off");
}

/* Returns how many bytes are now in `input`, or a failure. */
static int read_input(struct reader *reader)
{
    uint64_t file_size = (uint64_t)reader->file->stat.st_size;
    size_t size = MIN(INPUT_SIZE, file_size - MIN(reader->position, file_size));
    TRY(work_check());
    if (size > 0)
        TRY(file_read(reader->file, reader->position, size, reader->input));
    reader->position += size;
    reader->input_size += size;
    return (int)size;
}

static int on_gzip_input(void *context, unsigned char **data)
{
    struct reader *reader = context;
    *data = reader->input;
    return read_input(reader);
}

static la_ssize_t on_read(struct archive *, void *context, const void **data)
{
    struct reader *reader = context;
    *data = reader->input;
    int size = reader->input_status < 0 ? reader->input_status : read_input(reader);
    reader->input_status = MIN(size, 0);
    return size < 0 ? ARCHIVE_FATAL : size;
}

static la_int64_t on_seek(struct archive *, void *context, la_int64_t offset, int whence)
{
    struct reader *reader = context;
    la_int64_t base = whence == SEEK_END ? reader->file->stat.st_size : 0, position;
    if (whence == SEEK_CUR)
        base = (la_int64_t)reader->position;
    if (ckd_add(&position, base, offset) || position < 0)
        return ARCHIVE_FATAL;
    reader->position = (uint64_t)position;
    return position;
}

/* Stops at the end of the file, so that a member which is cut off is noticed in passing. */
static la_int64_t on_skip(struct archive *, void *context, la_int64_t wanted)
{
    struct reader *reader = context;
    la_int64_t left = reader->file->stat.st_size - (la_int64_t)reader->position;
    la_int64_t skipped = MAX(MIN(wanted, left), 0);
    reader->position += (uint64_t)skipped;
    return skipped;
}

/* A warning fails too: that is how libarchive reports a wrong CRC. */
static int check(const struct reader *reader, bool succeeded)
{
    TRY(reader->input_status);
    if (succeeded)
        return 0;
    if (libarchive.error_number(reader->archive) == ENOMEM)
        return fail(ENOMEM, "out of memory");
    return fail_damaged(reader, libarchive.error_string(reader->archive));
}

static int open_archive(struct reader *reader)
{
    TRY(libarchive_load());
    int (*const support[])(struct archive *) = {
        [CONTAINER_ZSTD] = libarchive.read_support_filter_zstd,
        [CONTAINER_BZIP2] = libarchive.read_support_filter_bzip2,
        [CONTAINER_XZ] = libarchive.read_support_filter_xz,
        [CONTAINER_ZIP] = libarchive.read_support_format_zip_seekable,
        [CONTAINER_TAR] = libarchive.read_support_format_tar,
    };
    /* libarchive refuses the names that the locale's character set cannot hold. */
    reader->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (reader->locale)
        reader->previous_locale = uselocale(reader->locale);

    struct archive *archive = reader->archive = libarchive.read_new();
    if (!archive)
        return fail(ENOMEM, "out of memory");
    TRY(check(reader, support[reader->kind](archive) == ARCHIVE_OK));
    if (container_is_archive(reader->kind))
        libarchive.read_set_seek_callback(archive, on_seek);
    else
        TRY(check(reader, libarchive.read_support_format_raw(archive) == ARCHIVE_OK));
    int result = libarchive.read_open2(archive, reader, nullptr, on_read, on_skip, nullptr);
    TRY(check(reader, result == ARCHIVE_OK));
    /* The raw format would pass on as it is a file whose header the filter does not accept. */
    return check(reader,
                 container_is_archive(reader->kind) || libarchive.filter_count(archive) > 1);
}

int reader_open(struct file *file, enum container_kind kind, struct reader **out)
{
    struct reader *reader = allocate(1, sizeof *reader);
    if (!reader)
        return -ENOMEM;
    reader->file = file;
    reader->kind = kind;
    int status = kind == CONTAINER_GZIP ? gzip_open(on_gzip_input, reader, &reader->gzip)
                                        : open_archive(reader);
    if (status < 0)
        reader_close(reader);
    else
        *out = reader;
    return status;
}

void reader_close(struct reader *reader)
{
    gzip_close(reader->gzip);
    if (reader->archive)
        libarchive.read_free(reader->archive);
    if (reader->locale) {
        uselocale(reader->previous_locale);
        freelocale(reader->locale);
    }
    free(reader);
}

int reader_next(struct reader *reader, struct reader_member *out)
{
    if (!reader->archive) {
        *out = (struct reader_member){"", true};
        return reader->input_size == 0;
    }
    struct archive_entry *entry;
    int result = libarchive.read_next_header(reader->archive, &entry);
    TRY(check(reader, result == ARCHIVE_OK || result == ARCHIVE_EOF));
    if (result == ARCHIVE_EOF)
        return 0;
    reader->unread = reader->kind == CONTAINER_TAR ? (uint64_t)libarchive.entry_size(entry) : 0;
    out->name = libarchive.entry_pathname(entry);
    out->has_content = libarchive.entry_filetype(entry) == AE_IFREG &&
                       (!libarchive.entry_size_is_set(entry) || libarchive.entry_size(entry) > 0);
    return out->name ? 1 : fail_damaged(reader, "a member has no name");
}

int reader_read(struct reader *reader, void *out, size_t room, size_t *size)
{
    if (!reader->archive)
        return gzip_read(reader->gzip, out, room, size);
    la_ssize_t got = libarchive.read_data(reader->archive, out, room);
    TRY(check(reader, got >= 0));
    /* libarchive takes a damaged header of a later bzip2 stream for the end of the file. */
    if (got == 0 && !container_is_archive(reader->kind) &&
        libarchive.filter_bytes(reader->archive, -1) != reader->file->stat.st_size)
        return fail_damaged(reader, "its data ends before the file does");
    *size = (size_t)got;
    /* It fills the holes of a sparse member, except one at the end. */
    if (got == 0) {
        *size = MIN(room, reader->unread);
        memset(out, 0, *size);
    }
    reader->unread -= MIN(*size, reader->unread);
    return 0;
}

uint64_t reader_input_size(const struct reader *reader)
{
    return reader->input_size;
}
