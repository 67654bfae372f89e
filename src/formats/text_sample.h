/* text_sample.h: the first lines of a text file, from which its layout is worked out. */
#pragma once

#include "formats/format.h"

enum {
    SAMPLE_LINES = 48
};

struct sample_line {
    struct span text; /* not empty, and trimmed */
    uint64_t offset, number;
};

/* Start from {}, and free `arena`. */
struct text_sample {
    struct arena arena;
    struct sample_line lines[SAMPLE_LINES];
    size_t count;
    bool is_whole_file;
    bool has_unnamed_column; /* the header starts with an empty cell, as over row names */
    bool has_key_heading;    /* with that, or with a word such as "id" */
};

/* Refuses an encoding or line ends that would be misread. */
int text_sample_take(const struct input *input, struct text_sample *sample);

/* Drops the first line. */
void text_sample_shift(struct text_sample *sample);

/* Trims the lines again, now that the separator is known, and drops those that had only that. */
void text_sample_trim(struct text_sample *sample, char separator);

/* The separator that explains the lines best, or 0 if they do not end in numbers. */
char text_sample_separator(const struct text_sample *sample);

/* Refuses numbers such as 0,25. */
int text_sample_check_decimal_marks(const struct text_sample *sample);
