/* name.h: members' names as file names and back, and the suffixes that may follow them. */
#pragma once

#include "view/view.h"

/* Appends the file name of a member, cut if it would leave no room for `suffix_size` bytes. */
void name_escape(struct buffer *out, struct span member, enum naming naming, size_t suffix_size);

/* Undoes the escapes. The result is `name` itself, static, or in `storage`, whose status tells. */
struct span name_unescape(struct span name, enum naming naming, struct buffer *storage);
/* The same for a field in a clause, where a comma and an @ have escapes too. */
struct span name_unescape_field(struct span name, struct buffer *storage);

uint64_t name_hash(struct span member);
/* True if some directory may list the member under a cut name. */
bool name_may_be_cut(struct span member);
/* True if `name` ends as a cut name does, in the name_hash of its member. */
bool name_is_cut(struct span name, uint64_t *hash);

/* True if a name holds what starts a suffix or a slice. */
bool name_has_punctuation(struct span name);

struct suffix {
    struct span stem; /* all before the suffix; the whole name if there is none */
    const struct view *view;
    bool is_info;
};

/* False if `name` ends in neither a view's suffix nor .info. */
bool name_split_suffix(struct span name, struct suffix *out);
