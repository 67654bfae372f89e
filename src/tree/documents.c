/* documents.c: files that are written whole, when they are first needed. */
#include "tree/documents.h"

struct document {
    struct encoder encoder;
    const struct node *node; /* which owns the document */
    document_writer *write;
};

static int prepare(struct encoder *encoder)
{
    const struct document *document = (struct document *)encoder;
    buffer_free(&encoder->header);
    TRY(document->write(document->node, &encoder->header));
    return buffer_status(&encoder->header);
}

static int open_content(struct node *node, document_writer *write)
{
    static const struct encoder_ops ops = {.prepare = prepare};
    struct encoder *encoder = nullptr;
    TRY(encoder_new(sizeof(struct document), &ops, nullptr, &encoder));
    struct document *document = (struct document *)encoder;
    document->node = node;
    document->write = write;
    return content_new(encoder, &node->content);
}

int document_new(struct node *directory, struct span name, struct object *object,
                 document_writer *write, struct node **out)
{
    static const struct node_ops ops = {.type = S_IFREG};
    struct node *node = nullptr;
    TRY(node_new(&ops, directory, name, object, &node));
    node->stem_size = 0;
    return node_finish(node, open_content(node, write), out);
}
