/* name.c: members' names as file names and back. */
#include "tree/name.h"

#include <inttypes.h>
#include <limits.h>
#include <xxhash.h>

enum {
    ESCAPE_SIZE = 3,
    MEMBER_ESCAPES = 3, /* the rest are for fields alone */
    HASH_DIGITS = 16,
    LONGEST_SUFFIX = sizeof ".json" - 1,
    CUT_SIZE = 180 /* leaves room for the hash, a slice and a suffix */
};

static const struct {
    char escape[ESCAPE_SIZE + 1];
    char byte;
} escapes[] = {{"%2F", '/'}, {"%00", '\0'}, {"%25", '%'}, {"%2C", ','}, {"%40", '@'}};

/* Whole names that no file can have. Only keyed groups use the last. */
static const struct {
    char escape[sizeof "%2E%2E"], member[sizeof ".."];
} reserved[] = {{"%2E", "."}, {"%2E%2E", ".."}, {"%", ""}};

static size_t reserved_count(enum naming naming)
{
    if (naming == NAMING_KEYED_FILES)
        return 0;
    return COUNT_OF(reserved) - (naming == NAMING_PLAIN);
}

/* The byte that an escape at `at` stands for, or -1. */
static int escaped_byte(struct span name, size_t at, size_t escape_count)
{
    if (name.data[at] != '%' || name.size - at < ESCAPE_SIZE)
        return -1;
    for (size_t i = 0; i < escape_count; i++)
        if (memcmp(name.data + at, escapes[i].escape, ESCAPE_SIZE) == 0)
            return escapes[i].byte;
    return -1;
}

/* What stands for the byte at `at`, or nullptr if that is itself. */
static const char *escape_at(struct span member, size_t at)
{
    if (member.data[at] == '%' && escaped_byte(member, at, MEMBER_ESCAPES) < 0)
        return nullptr;
    for (size_t i = 0; i < MEMBER_ESCAPES; i++)
        if (member.data[at] == escapes[i].byte)
            return escapes[i].escape;
    return nullptr;
}

static size_t escaped_size(struct span member)
{
    size_t size = 0;
    for (size_t at = 0; at < member.size; at++)
        size += escape_at(member, at) ? ESCAPE_SIZE : 1;
    return size;
}

/* Stops once `most` bytes are written, but not inside a UTF-8 character. */
static void append_escaped(struct buffer *out, struct span member, size_t most)
{
    size_t size = 0;
    for (size_t at = 0; at < member.size; at++) {
        bool continues = ((unsigned char)member.data[at] & 0xC0) == 0x80;
        if (size >= most + (continues ? 3 : 0))
            return;
        const char *escape = escape_at(member, at);
        size_t step = escape ? ESCAPE_SIZE : 1;
        buffer_append(out, escape ? escape : member.data + at, step);
        size += step;
    }
}

uint64_t name_hash(struct span member)
{
    return XXH3_64bits(member.data, member.size);
}

static void append_cut(struct buffer *out, struct span member)
{
    append_escaped(out, member, CUT_SIZE);
    buffer_printf(out, "~%0*" PRIx64, HASH_DIGITS, name_hash(member));
}

void name_escape(struct buffer *out, struct span member, enum naming naming, size_t suffix_size)
{
    for (size_t i = 0; i < reserved_count(naming); i++) {
        if (span_is(member, reserved[i].member)) {
            buffer_append_text(out, reserved[i].escape);
            return;
        }
        if (span_is(member, reserved[i].escape)) {
            buffer_printf(out, "%%25%s", reserved[i].escape + 1);
            return;
        }
    }
    size_t size = escaped_size(member);
    if (size + suffix_size > NAME_MAX || (size == 0 && naming == NAMING_PLAIN))
        append_cut(out, member);
    else if (size == member.size)
        buffer_append(out, member.data, member.size);
    else
        append_escaped(out, member, NAME_MAX);
}

static struct span unescape(struct span name, size_t escape_count, struct buffer *storage)
{
    if (name.size == 0 || !memchr(name.data, '%', name.size))
        return name;
    for (size_t at = 0; at < name.size;) {
        int byte = escaped_byte(name, at, escape_count);
        buffer_append_byte(storage, (char)(byte < 0 ? name.data[at] : byte));
        at += byte < 0 ? 1 : ESCAPE_SIZE;
    }
    return buffer_span(storage);
}

struct span name_unescape(struct span name, enum naming naming, struct buffer *storage)
{
    for (size_t i = 0; i < reserved_count(naming); i++)
        if (span_is(name, reserved[i].escape))
            return span_of(reserved[i].member);
    return unescape(name, MEMBER_ESCAPES, storage);
}

struct span name_unescape_field(struct span name, struct buffer *storage)
{
    return unescape(name, COUNT_OF(escapes), storage);
}

bool name_may_be_cut(struct span member)
{
    const size_t longest = NAME_MAX - LONGEST_SUFFIX;
    return member.size == 0 ||
           (member.size > longest / ESCAPE_SIZE && escaped_size(member) > longest);
}

bool name_is_cut(struct span name, uint64_t *hash)
{
    static const char digits[] = "0123456789abcdef";
    if (name.size <= HASH_DIGITS || name.data[name.size - HASH_DIGITS - 1] != '~')
        return false;
    *hash = 0;
    for (size_t at = name.size - HASH_DIGITS; at < name.size; at++) {
        const char *digit = memchr(digits, name.data[at], sizeof digits - 1);
        if (!digit)
            return false;
        *hash = *hash << 4 | (uint64_t)(digit - digits);
    }
    return true;
}

bool name_has_punctuation(struct span name)
{
    return name.size && (memchr(name.data, '.', name.size) || memchr(name.data, '@', name.size));
}

bool name_split_suffix(struct span name, struct suffix *out)
{
    *out = (struct suffix){.stem = name};
    const char *dot = name.size ? memrchr(name.data, '.', name.size) : nullptr;
    if (!dot)
        return false;
    size_t stem_size = (size_t)(dot - name.data);
    struct span suffix = {dot + 1, name.size - stem_size - 1};
    out->is_info = span_is(suffix, "info");
    out->view = out->is_info ? nullptr : view_find(suffix);
    if (!out->is_info && !out->view)
        return false;
    out->stem.size = stem_size;
    return true;
}
