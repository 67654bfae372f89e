/* documents.h: the files that describe objects instead of showing their values. */
#pragma once

#include "tree/node.h"

typedef int document_writer(const struct node *node, struct buffer *out);

/* A file with no stem, which `write` fills when it is first needed, so that lookups stay quick. */
int document_new(struct node *directory, struct span name, struct object *object,
                 document_writer *write, struct node **out);

document_writer info_write_dataset; /* NAME.info */
document_writer info_write_object;  /* DIR/.info, and a committed type's NAME.info */
document_writer outline_write;      /* DIR/.tree */

/* The directory .slabfs. */
int control_open(struct node *root, struct span name, struct node **out);
void statistics_write(struct buffer *out); /* its stats.json */
