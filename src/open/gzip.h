/* gzip.h: inflates a gzip file, which may be several streams back to back, and checks each. */
#pragma once

#include <stddef.h>

struct gzip;

/* Returns how many more bytes of the file lie at `*data`, 0 at its end, or a failure. */
typedef int gzip_input(void *context, unsigned char **data);

int gzip_open(gzip_input *input, void *context, struct gzip **out);
void gzip_close(struct gzip *gzip); /* accepts nullptr */

/* Fills `room`, unless the file ends first. */
int gzip_read(struct gzip *gzip, void *out, size_t room, size_t *size);
