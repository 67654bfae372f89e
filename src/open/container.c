/* container.c: compressed files and archives, known by their signatures. */
#include "open/container.h"

#define SIGNATURE(kind, offset, bytes) {(kind), (offset), {(bytes), sizeof(bytes) - 1}}

enum {
    TAR_MAGIC_OFFSET = 257,
    TAR_CHECKSUM_OFFSET = 148,
    TAR_CHECKSUM_SIZE = 8,
    HEAD_SIZE = 512
};

/* Each has a byte that no text has, so that no key of a table can pass for one. */
static const struct {
    enum container_kind kind;
    size_t offset;
    struct span bytes;
} signatures[] = {
    SIGNATURE(CONTAINER_TAR, TAR_MAGIC_OFFSET, "ustar\00000"),
    SIGNATURE(CONTAINER_TAR, TAR_MAGIC_OFFSET, "ustar  \0"),
    SIGNATURE(CONTAINER_GZIP, 0, "\x1F\x8B\x08"),
    SIGNATURE(CONTAINER_ZSTD, 0, "\x28\xB5\x2F\xFD"),
    SIGNATURE(CONTAINER_ZSTD, 0, "\x50\x2A\x4D\x18"), /* pzstd starts with a skippable frame */
    SIGNATURE(CONTAINER_XZ, 0, "\3757zXZ\0"),
    SIGNATURE(CONTAINER_ZIP, 0, "PK\3\4"),
    SIGNATURE(CONTAINER_ZIP, 0, "PK\5\6"),
};

/* All text, but ten bytes of it: "BZh", the block size, and the magic of the first block. */
static bool is_bzip2(const char *head, size_t size)
{
    return size >= 10 && memcmp(head, "BZh", 3) == 0 && memcmp(head + 4, "1AY&SY", 6) == 0;
}

/* Before POSIX, tar had zeros where the magic is now, so only the header's checksum shows it. */
static bool is_old_tar(const char *head, size_t size)
{
    if (size < HEAD_SIZE || head[TAR_MAGIC_OFFSET] != 0)
        return false;
    char field[TAR_CHECKSUM_SIZE + 1] = {};
    memcpy(field, head + TAR_CHECKSUM_OFFSET, TAR_CHECKSUM_SIZE);
    unsigned long sum = 0;
    for (size_t i = 0; i < HEAD_SIZE; i++) {
        bool is_in_field = i >= TAR_CHECKSUM_OFFSET && i < TAR_CHECKSUM_OFFSET + TAR_CHECKSUM_SIZE;
        sum += is_in_field ? ' ' : (unsigned char)head[i];
    }
    return strtoul(field, nullptr, 8) == sum;
}

int container_detect(struct file *file, enum container_kind *out)
{
    char head[HEAD_SIZE];
    size_t size = MIN(sizeof head, (uint64_t)file->stat.st_size);
    TRY(file_read(file, 0, size, head));
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct span bytes = signatures[i].bytes;
        if (signatures[i].offset + bytes.size <= size &&
            memcmp(head + signatures[i].offset, bytes.data, bytes.size) == 0) {
            *out = signatures[i].kind;
            return 0;
        }
    }
    if (is_old_tar(head, size))
        *out = CONTAINER_TAR;
    else
        *out = is_bzip2(head, size) ? CONTAINER_BZIP2 : CONTAINER_NONE;
    return 0;
}

const char *container_name(enum container_kind kind)
{
    static const char *const names[] = {
        [CONTAINER_NONE] = "plain",  [CONTAINER_GZIP] = "gzip", [CONTAINER_ZSTD] = "zstd",
        [CONTAINER_BZIP2] = "bzip2", [CONTAINER_XZ] = "xz",     [CONTAINER_ZIP] = "zip",
        [CONTAINER_TAR] = "tar",
    };
    return names[kind];
}
