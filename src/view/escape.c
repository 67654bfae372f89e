/* escape.c: strings of any bytes in each format's escapes. */
#include "view/escape.h"

#include <unistr.h>

#include "base/vector.h"
#include "view/plain.h"

static const char letter_of_byte[256] = {['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\\'] = '\\'};
static const char byte_of_letter[256] = {['n'] = '\n', ['r'] = '\r', ['t'] = '\t', ['\\'] = '\\'};

static void append_escaped(struct buffer *out, struct span text, bool escapes_spaces)
{
    char *end = buffer_reserve(out, text.size * (escapes_spaces ? 4 : 2));
    if (!end)
        return;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i], letter = letter_of_byte[(unsigned char)byte];
        if (letter) {
            *end++ = '\\';
            *end++ = letter;
        } else if (byte == ' ' && escapes_spaces) {
            end = mempcpy(end, "\\x20", 4);
        } else {
            *end++ = byte;
        }
    }
    out->size = (size_t)(end - out->data);
}

void escape_append(struct buffer *out, struct span text)
{
    if (!plain_append(out, text, (struct special_bytes){'\r' + 1, '\\', '\\', false}))
        append_escaped(out, text, false);
}

VECTORISED bool escape_is_needed(struct span bytes)
{
    unsigned char found = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        char byte = bytes.data[i];
        found |= (byte == '\n') | (byte == '\r') | (byte == '\t') | (byte == '\\');
    }
    return found;
}

size_t escape_undo(char *text, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\\' && i + 1 < size && byte_of_letter[(unsigned char)text[i + 1]])
            text[kept++] = byte_of_letter[(unsigned char)text[++i]];
        else
            text[kept++] = text[i];
    }
    return kept;
}

void escape_append_word(struct buffer *out, struct span text)
{
    if (text.size == 0)
        buffer_append_text(out, "\"\"");
    else if (span_is(text, "\"\""))
        buffer_append_text(out, "\\x22\"");
    else if (!plain_append(out, text, (struct special_bytes){' ' + 1, '\\', '\\', false}))
        append_escaped(out, text, true);
}

static bool is_blank(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != ' ' && text.data[i] != '\t')
            return false;
    return true;
}

static bool needs_quotes(struct span text)
{
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == ',' || byte == '"' || byte == '\n' || byte == '\r')
            return true;
    }
    return false;
}

static void append_quoted(struct buffer *out, struct span text)
{
    char *end = buffer_reserve(out, 2 * text.size + 2);
    if (!end)
        return;
    *end++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        *end++ = text.data[i];
        if (text.data[i] == '"')
            *end++ = '"';
    }
    *end++ = '"';
    out->size = (size_t)(end - out->data);
}

void escape_append_csv(struct buffer *out, struct span text, bool is_alone)
{
    bool would_vanish = is_alone && is_blank(text);
    if (!would_vanish && plain_append(out, text, (struct special_bytes){'\r' + 1, ',', '"', false}))
        return;
    if (would_vanish || needs_quotes(text))
        append_quoted(out, text);
    else
        buffer_append(out, text.data, text.size);
}

void escape_append_hex(struct buffer *out, struct span bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *end = buffer_reserve(out, 2 * bytes.size);
    if (!end)
        return;
    for (size_t i = 0; i < bytes.size; i++) {
        *end++ = digits[(unsigned char)bytes.data[i] / 16];
        *end++ = digits[(unsigned char)bytes.data[i] % 16];
    }
    out->size += 2 * bytes.size;
}

int escape_decode_wide(struct span text, uint32_t *character)
{
    int size = u8_mbtoucr(character, (const uint8_t *)text.data, text.size);
    if (size < 1)
        *character = 0xdc00 + (unsigned char)text.data[0];
    return MAX(size, 1);
}

static void append_json_ascii(struct buffer *out, char byte)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    char escape[] = {'\\', letters[(unsigned char)byte]};
    if (escape[1]) {
        buffer_append(out, escape, sizeof escape);
    } else if (byte < ' ') {
        buffer_append_text(out, "\\u00");
        escape_append_hex(out, (struct span){&byte, 1});
    } else {
        buffer_append_byte(out, byte);
    }
}

static void append_json_escaped(struct buffer *out, struct span text)
{
    while (text.size) {
        const char *start = text.data;
        uint32_t character = escape_take_character(&text);
        if (character < 0x80)
            append_json_ascii(out, (char)character);
        else if (text.data == start + 1)
            buffer_append_text(out, "\\ufffd"); /* strict parsers refuse a lone surrogate */
        else
            buffer_append(out, start, (size_t)(text.data - start));
    }
}

void escape_append_json(struct buffer *out, struct span text)
{
    buffer_append_byte(out, '"');
    if (!plain_append(out, text, (struct special_bytes){' ', '"', '\\', true}))
        append_json_escaped(out, text);
    buffer_append_byte(out, '"');
}

int escape_json_to_ascii(struct buffer *out, size_t start)
{
    TRY(buffer_status(out));
    struct buffer ascii = {};
    for (struct span rest = {out->data + start, out->size - start}; rest.size;) {
        uint32_t character = escape_take_character(&rest);
        if (character < 0x80)
            buffer_append_byte(&ascii, (char)character);
        else if (character < 0x10000)
            buffer_printf(&ascii, "\\u%04x", character);
        else
            buffer_printf(&ascii, "\\u%04x\\u%04x", 0xD800 + ((character - 0x10000) >> 10),
                          0xDC00 + (character & 0x3FF));
    }
    out->size = start;
    buffer_append(out, ascii.data, ascii.size);
    int status = buffer_status(&ascii);
    buffer_free(&ascii);
    return status;
}

void escape_append_python(struct buffer *out, struct span text)
{
    buffer_append_byte(out, '\'');
    while (text.size) {
        uint32_t character = escape_take_character(&text);
        if (character < ' ' || character > '~' || character == '\'' || character == '\\')
            buffer_printf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        else
            buffer_append_byte(out, (char)character);
    }
    buffer_append_byte(out, '\'');
}
