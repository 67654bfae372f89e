/* number.h: numbers to and from text, whatever the locale. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Room that any of the printers may write to. */
enum {
    NUMBER_ROOM = 64
};

/* Each returns the end of its text, and writes no NUL. A float gets the fewest digits that read
 * back to the same value of its own type, laid out as Python's repr does. */
char *number_print_signed(char *out, int64_t value);
char *number_print_unsigned(char *out, uint64_t value);
char *number_print_half(char *out, uint16_t bits);
char *number_print_bfloat(char *out, uint16_t bits);
char *number_print_float(char *out, float value);
char *number_print_double(char *out, double value);
char *number_print_long_double(char *out, long double value);

/* The length of what the printer would write, found sooner. */
size_t number_measure_float(float value);
size_t number_measure_double(double value);

/* Each parses the number at the start of [text, end), which may have a sign or be nan or inf, and
 * rounds correctly. Returns where it stopped, or nullptr if there is no number. */
const char *number_parse_float(const char *text, const char *end, float *value);
const char *number_parse_double(const char *text, const char *end, double *value);

#ifdef __cplusplus
}
#endif
