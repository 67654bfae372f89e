/* ahead.h: answers for the next files of a directory, fetched before its reader gets to them. */
#pragma once

#include "hdf5/call.h"

/* True if answers about `file` were fetched ahead. */
bool ahead_has(const struct file *file);

/* True if this very call was foreseen. Its answer is then appended to `call->message`. */
bool ahead_answer(struct call *call);

void ahead_stop(void);
