/* escape.h: strings of any bytes in each format's escapes. */
#pragma once

#include "base/buffer.h"

/* With \n, \r, \t and \\ for those four bytes. */
void escape_append(struct buffer *out, struct span text);

/* True if escape_append would change any of these bytes. Quick for many. */
bool escape_is_needed(struct span bytes);

/* Undoes those four in place and returns the new size. Any other backslash stands for itself. */
size_t escape_undo(char *text, size_t size);

/* For a string among columns that spaces separate: also \x20 for a space, "" for the empty string,
 * and \x22" for the string that really is two quotes. */
void escape_append_word(struct buffer *out, struct span text);

/* A field of RFC 4180, in quotes if it needs them. As the only field of its line, a blank one
 * needs them too, or readers would skip the line. */
void escape_append_csv(struct buffer *out, struct span text, bool is_alone);

/* Two lowercase hexadecimal digits for each byte. */
void escape_append_hex(struct buffer *out, struct span bytes);

/* A JSON string that is always valid: a byte that is not UTF-8 becomes U+FFFD. */
void escape_append_json(struct buffer *out, struct span text);

/* Escapes all but ASCII in the JSON from `start` on. */
int escape_json_to_ascii(struct buffer *out, size_t start);

/* A Python literal in printable ASCII, which every version of the .npy header can hold. */
void escape_append_python(struct buffer *out, struct span text);

/* For escape_take_character, beyond ASCII. Returns the size. */
int escape_decode_wide(struct span text, uint32_t *character);

/* Decodes the first character of `text`, which is not empty, and removes it. A byte that is not
 * UTF-8 becomes U+DC80 to U+DCFF, as in Python's surrogateescape, so nothing is lost. */
static inline uint32_t escape_take_character(struct span *text)
{
    uint32_t character = (unsigned char)text->data[0];
    size_t size = character < 0x80 ? 1 : (size_t)escape_decode_wide(*text, &character);
    *text = (struct span){text->data + size, text->size - size};
    return character;
}
