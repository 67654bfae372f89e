/* formats.h: recognises and reads the embedding formats. */
#pragma once

#include "table/table.h"

/* Opens a file that is neither HDF5 nor compressed as the group of its table. `content` holds the
 * bytes, and `origin` is what the user named: the same file, or the archive that it was unpacked
 * from. The objects belong to `origin`. `name` gives the extension. Companions are looked for
 * beside `origin` and then in `directory`, where a symlink to it was found; with nullptr, nowhere.
 * `vectors` names a tensor, or is nullptr. Honours --format and --keys. A file in no known format
 * is EINVAL. */
int formats_open(struct file *origin, struct file *content, const char *name, const char *directory,
                 const char *vectors, struct object **out);

/* The name of the format with this index, for --format; nullptr past the last. */
const char *formats_name(size_t index);
