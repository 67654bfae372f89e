/* json_file.h: a JSON document that lies in a file. */
#pragma once

#include <jansson.h>

#include "base/span.h"
#include "source/file.h"

/* The text, padded for json_scan. Release it with free. */
int json_file_load(struct file *file, uint64_t offset, uint64_t size, char **out);

/* Refuses anything but an object. Release it with json_decref. */
int json_file_read(struct file *file, uint64_t offset, uint64_t size, json_t **out);

/* True for an integer that is not negative. */
bool json_to_count(const json_t *value, uint64_t *count);

/* Empty for anything but a string. */
struct span json_to_span(const json_t *value);
