/* control.c: the directory .slabfs, whose files open no source. */
#include "base/log.h"
#include "tree/documents.h"

static void write_help(struct buffer *out)
{
    buffer_append_text(
        out, "A group is a directory and a dataset is a file. The names below open, unlisted.\n"
             "\n"
             "NAME                 the values: C order, little-endian, packed; strings by line\n"
             "NAME.bin .npy        the same bytes; NumPy's format\n"
             "NAME.txt .csv .tsv   fixed-width columns; compact text\n"
             "NAME.json .png       nested arrays; a picture of 2-D data\n"
             "NAME.info            shape, type, storage, attributes and what a read costs\n"
             "\n"
             "NAME@7  NAME@-1      a slice in NumPy's notation, which takes any suffix:\n"
             "NAME@10:20,::2.csv   NAME@...,0.npy\n"
             "NAME@time,energy     fields of a compound, also after a slice: NAME@:100@energy\n"
             "GROUP.csv            a group of columns or a sparse matrix, as one array\n"
             "\n"
             "DIR/.info  DIR/.tree  members and attributes; an outline of all below\n"
             "DIR/.csv/  DIR/.npy/  the tree with every dataset listed in that view\n"
             "DIR/.zarr/            the group as a Zarr store\n"
             "\n"
             "In a table: vectors  keys  by-key/KEY.txt  nearest/KEY.tsv  analogy/A/B/C.tsv\n"
             "In a mirrored directory, NAME.table/ opens the file NAME as a table.\n"
             "\n"
             "Attributes: getfattr -d NAME.  In a name, %2F is a slash and %00 is NUL.\n"
             "Why did it fail? .slabfs/errors.  Why is it slow? NAME.info, .slabfs/stats.json.\n");
}

static const struct control_file {
    const char *name;
    void (*write)(struct buffer *out);
    bool is_volatile;
} files[] = {
    {"errors", log_append_recent, true},
    {"help", write_help, false},
    {"stats.json", statistics_write, true},
};

static int open_file(struct node *directory, const struct control_file *file, struct node **out)
{
    static const struct node_ops ops = {.type = S_IFREG, .is_control = true};
    struct node *node = nullptr;
    TRY(node_new(&ops, directory, span_of(file->name), directory->object, &node));
    node->is_volatile = file->is_volatile;
    struct buffer bytes = {};
    file->write(&bytes);
    return node_finish(node, content_of_bytes(&bytes, &node->content), out);
}

static int lookup(struct node *directory, struct span name, struct node **out)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (span_is(name, files[i].name))
            return open_file(directory, &files[i], out);
    return NODE_ABSENT;
}

static int list(struct node *, struct listing *out)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        TRY(listing_add(out, span_of(files[i].name), OBJECT_FILE));
    return 0;
}

int control_open(struct node *root, struct span name, struct node **out)
{
    static const struct node_ops ops = {
        .type = S_IFDIR, .lookup = lookup, .list = list, .is_control = true};
    return node_new(&ops, root, name, root->object, out);
}
