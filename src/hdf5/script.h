/* script.h: what a reader asks of a file, written down so that it can be asked of similar ones.
 *
 * Addresses differ from file to file, so a script names each object by the links that led to it. */
#pragma once

#include "hdf5/call.h"

/* Says that a reader enters `file`. Every few files, one is taken as the model. */
void script_enter(const struct file *file);

/* These do nothing unless the file is the model. The root is the member "" of ROOT_ADDRESS. */
void script_note_link(const struct file *file, uint64_t group, struct span name, uint64_t member);
void script_note_call(const struct call *answered);

/* True while `file` is the model, and the script has room. */
bool script_is_recording(const struct file *file);

/* Appends the protocol's script for the model before the present one. */
void script_put(struct buffer *out);

void script_forget(void);
