/* requests.h: the worker's answer to each request of protocol.h. */
#pragma once

#include "hdf5/worker/sources.h"
#include "hdf5/worker/types.h"

struct request {
    struct source *source;
    uint64_t address;
    struct wire *arguments;
    struct buffer *out;
};

/* requests.c: replaces `reply` by that to the question `in`, and returns its outcome. */
int requests_answer(enum request_kind kind, uint64_t serial, struct wire in, struct buffer *reply);

/* play.c */
void play_script(const uint64_t *serials, size_t count, struct wire script, struct buffer *reply);

/* describe.c */
int answer_describe(struct request request);
int answer_batch(struct request request);

/* links.c */
int answer_list(struct request request);
int answer_link(struct request request);
/* Where the hard link `name` of a group leads; HADDR_UNDEF for any other link, or none. */
uint64_t links_find(struct source *source, uint64_t group, const char *name);
/* Appends whether `group` has at most `most` members, and if so its listing. */
int links_put_listing(struct source *source, hid_t group, uint64_t most, struct buffer *out);

/* attributes.c */
int answer_attributes(struct request request);
int answer_attribute(struct request request);
/* Appends the address and attributes of `object`, if it has some and they are small and sound. */
void attributes_put_if_small(struct source *source, uint64_t address, hid_t object,
                             struct buffer *out);

/* read.c */
int answer_stored_size(struct request request);
int answer_locate(struct request request);
int answer_read(struct request request);
int answer_convert(struct request request);

/* storage.c: appends what follows the heading in a dataset's description. */
void storage_put_dataset(struct source *source, hid_t object, struct buffer *out);

/* mappings.c: append the protocol's storage for data that lies in other files. */
int mappings_put_external(hid_t creation, struct buffer *out);
int mappings_put_virtual(struct source *source, hid_t creation, const struct type *type,
                         struct buffer *out);
