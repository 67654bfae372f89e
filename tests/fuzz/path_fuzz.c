/* path_fuzz.c: any path in a small tree in memory, and any name there and back. */
#include <assert.h>
#include <limits.h>

#include "array/basic.h"
#include "open/open.h"
#include "tree/name.h"
#include "tree/tree.h"

static const char *const member_names[] = {"cube", "cube.csv", "events", "loop", "link", "a/b"};

static int list(struct object *, struct listing *out)
{
    for (size_t i = 0; i < COUNT_OF(member_names); i++)
        TRY(listing_add(out, span_of(member_names[i]), OBJECT_UNKNOWN));
    return 0;
}

static int open_dataset(struct file *file, struct dtype *type, int rank, struct object **out)
{
    static const uint64_t shape[] = {3, 4, 5};
    static const uint64_t zeros[3 * 4 * 5];
    struct array *array = nullptr;
    TRY(array_in_memory(type, rank, shape, zeros, nullptr, &array));
    int status = object_of_array(OBJECT_DATASET, file, array, out);
    array_unref(array);
    return status;
}

static int open_events(struct file *file, struct object **out)
{
    struct dtype *number = dtype_number(DTYPE_INT, 2);
    struct dtype_member fields[] = {{.name = "time", .type = number}, {.name = "samples"}};
    struct dtype *record = nullptr;
    TRY(dtype_new_array(number, 1, &(uint64_t){3}, &fields[1].type));
    int status = dtype_new_compound(fields, COUNT_OF(fields), &record);
    if (status == 0)
        status = open_dataset(file, record, 2, out);
    dtype_unref(record);
    dtype_unref(fields[1].type);
    return status;
}

static int follow(struct object *link, struct object **out)
{
    return open_events(link->file, out);
}

static int open_member(struct object *group, struct span name, struct object **out)
{
    static const struct object_ops link_ops = {.follow = follow};
    if (span_is(name, "cube") || span_is(name, "cube.csv") || span_is(name, "a/b"))
        return open_dataset(group->file, dtype_number(DTYPE_FLOAT, 8), 3, out);
    if (span_is(name, "events"))
        return open_events(group->file, out);
    if (span_is(name, "loop")) {
        *out = object_ref(group);
        return 0;
    }
    if (!span_is(name, "link"))
        return fail(ENOENT, "no such member");
    TRY(object_new(sizeof **out, &link_ops, OBJECT_LINK, group->file, out));
    (*out)->target = format_text("/events");
    return 0;
}

/* Takes the place of the library's, so that no worker runs. */
int open_source(const struct settings *settings, struct object **root)
{
    static const struct object_ops ops = {.list = list, .open_member = open_member};
    struct file *file = nullptr;
    TRY(file_open(settings, settings->source, &file));
    int status = object_new(sizeof **root, &ops, OBJECT_GROUP, file, root);
    file_unref(file);
    TRY(status);
    (*root)->is_root = true;
    (*root)->address = 1;
    return 0;
}

static int count_bytes(void *total, const void *, size_t size)
{
    *(off_t *)total += (off_t)size;
    return 0;
}

static void use(struct node *node)
{
    struct listing listing = {};
    struct buffer names = {};
    struct content *content = nullptr;
    struct stat stat;
    off_t streamed = 0;
    if (node_content(node, &content) == 0 && content_stream(content, count_bytes, &streamed) == 0 &&
        node_stat(node, MEASURE_ALL, &stat) == 0)
        assert(stat.st_size == streamed);
    node_list(node, &listing);
    node_list_xattrs(node, &names);
    listing_free(&listing);
    buffer_free(&names);
}

static void check_round_trip(struct span member, enum naming naming)
{
    struct buffer name = {};
    struct buffer storage = {};
    uint64_t hash = 0;
    name_escape(&name, member, naming, 0);
    assert(name.size <= NAME_MAX && strlen(buffer_text(&name)) == name.size);
    assert(!strchr(name.data, '/'));
    if (!span_equal(name_unescape(buffer_span(&name), naming, &storage), member))
        assert(name_may_be_cut(member) && name_is_cut(buffer_span(&name), &hash) &&
               hash == name_hash(member));
    buffer_free(&name);
    buffer_free(&storage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct settings settings = {.source = "/proc/self/exe"};
    struct span text = {(const char *)data, size};
    for (enum naming naming = NAMING_PLAIN; naming <= NAMING_KEYED_GROUPS; naming++)
        check_round_trip(text, naming);

    struct node *root = nullptr;
    struct node *node = nullptr;
    char *path = copy_text(text.data, size);
    if (!path || tree_open(&settings, &root) < 0)
        abort();
    if (node_resolve(root, path, true, &node) == 0)
        use(node);
    node_unref(node);
    node_unref(root);
    free(path);
    return 0;
}
