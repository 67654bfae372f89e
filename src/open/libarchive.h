/* libarchive.h: libarchive, loaded on first use. With all that it links, it would take longer to
 * load than the rest of the program does to start. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

/* Those that we call, without their prefix "archive_". */
#define LIBARCHIVE_FUNCTIONS(X)                                                                    \
    X(entry_filetype)                                                                              \
    X(entry_pathname)                                                                              \
    X(entry_size)                                                                                  \
    X(entry_size_is_set)                                                                           \
    X(error_string)                                                                                \
    X(filter_bytes)                                                                                \
    X(filter_count)                                                                                \
    X(read_data)                                                                                   \
    X(read_free)                                                                                   \
    X(read_new)                                                                                    \
    X(read_next_header)                                                                            \
    X(read_open2)                                                                                  \
    X(read_set_seek_callback)                                                                      \
    X(read_support_filter_bzip2)                                                                   \
    X(read_support_filter_xz)                                                                      \
    X(read_support_filter_zstd)                                                                    \
    X(read_support_format_raw)                                                                     \
    X(read_support_format_tar)                                                                     \
    X(read_support_format_zip_seekable)

struct libarchive {
#define DECLARE(name) typeof(archive_##name) *(name);
    LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
    typeof(archive_errno) *error_number; /* errno is a macro */
};

/* Usable once libarchive_load has succeeded. */
extern struct libarchive libarchive;

int libarchive_load(void);
