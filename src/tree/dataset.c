/* dataset.c: the regular files that show a dataset: bare, sliced or in a view. */
#include "tree/dataset.h"

#include "source/stored.h"
#include "tree/documents.h"
#include "tree/slice.h"

#define SMALL_VALUES (16 * KIB)

static const struct node_ops values_ops = {.type = S_IFREG, .shows_attributes = true};

const struct view *dataset_bare_view(void)
{
    return view_find(span_of("bin"));
}

/* What a view shows of a null dataspace, or nullptr if it needs a shape. */
static const char *null_text(const struct view *view)
{
    if (strcmp(view->name, "npy") == 0 || strcmp(view->name, "png") == 0)
        return nullptr;
    return strcmp(view->name, "json") == 0 ? "null\n" : "";
}

int dataset_has_view(const struct object *object, struct array *array, const struct view *view)
{
    if (!array)
        return object->error || null_text(view);
    struct encoder *encoder = nullptr;
    int status = view->open(array, object->style, &encoder);
    if (status < 0)
        return error_is_transient(status) ? status : 0;
    encoder_free(encoder);
    return 1;
}

static int open_null(const struct view *view, struct content **out)
{
    const char *text = null_text(view);
    if (!text)
        return fail(ENOENT, "a null dataspace has no shape, and so no .%s view", view->name);
    struct buffer bytes = {};
    buffer_append_text(&bytes, text);
    return content_of_bytes(&bytes, out);
}

static int open_content(struct node *node, const struct view *view)
{
    const struct object *object = node->object;
    if (object->error)
        return fail(EIO, "%s", object->error);
    if (!node->array)
        return open_null(view, &node->content);
    return content_of_array(node->array, view, object->style, &node->content);
}

static int select_part(struct node *node, const struct dataset_name *name)
{
    const struct object *object = node->object;
    if (object->array)
        return slice_apply(object->array, name->clauses, name->used, &node->array);
    if (name->clauses.data && !object->error)
        return fail(ENOENT, "a null dataspace has no elements to slice");
    return 0;
}

/* One short read of the source gives them all. What other arrays cost is not known for sure. */
static bool has_small_values(const struct array *array)
{
    return array && stored_array_is(array) && array->count * array->type->size <= SMALL_VALUES;
}

static int open_values(struct node *node, const struct dataset_name *name)
{
    const struct view *view = name->suffix.view ? name->suffix.view : dataset_bare_view();
    if (!name->clauses.data)
        node_share_inode(node, view);
    int status = select_part(node, name);
    if (status == 0)
        status = open_content(node, view);
    node->is_small = has_small_values(node->array);
    /* A name that is listed must answer, whatever is wrong with it. */
    bool is_bare = name->suffix.stem.size == name->whole.size;
    bool is_refused = status == -ENOENT || status == -EFBIG;
    return is_refused && !is_bare ? status : node_keep_failure(node, status);
}

static int open_info(struct node *node, const struct dataset_name *name)
{
    int status = select_part(node, name);
    const struct array *array = node->array;
    /* Strings are read, to give their size. */
    node->is_small =
        has_small_values(array) || (array && stored_array_is(array) && dtype_is_real(array->type));
    return status == -ENOENT ? status : node_keep_failure(node, status);
}

int dataset_open(struct node *directory, const struct dataset_name *name, struct object *object,
                 struct node **out)
{
    struct node *node = nullptr;
    bool is_info = name->suffix.is_info;
    TRY(is_info ? document_new(directory, name->whole, object, info_write_dataset, &node)
                : node_new(&values_ops, directory, name->whole, object, &node));
    node->stem_size = name->suffix.stem.size;
    return node_finish(node, is_info ? open_info(node, name) : open_values(node, name), out);
}
