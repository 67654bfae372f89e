/* convention_fuzz.c: the conventions over objects in memory, which the input describes in words:
 *
 *   group NAME ... end          dataset NAME ARRAY          attribute NAME ARRAY
 *
 * An attribute belongs to the latest group or dataset. ARRAY is a type, a rank, a shape and values.
 */
#include <stdio.h>
#include <unistd.h>

#include "array/basic.h"
#include "array/cache.h"
#include "base/threads.h"
#include "convention/convention.h"

enum {
    MOST_MEMBERS = 24,
    MOST_DEPTH = 4,
    MOST_VALUES = 64,
    MOST_BYTES = 1 << 16
};

struct fake {
    struct object object;
    struct properties attributes;
    size_t count;
    const char *names[MOST_MEMBERS];
    struct object *members[MOST_MEMBERS];
};

static struct file *file;
static char path[] = "/tmp/slabfs-fuzz-XXXXXX";
static char *words;

static int fake_list(struct object *object, struct listing *out)
{
    struct fake *group = (struct fake *)object;
    for (size_t i = 0; i < group->count; i++)
        TRY(listing_add(out, span_of(group->names[i]), group->members[i]->kind));
    return 0;
}

static int fake_open_member(struct object *object, struct span name, struct object **out)
{
    struct fake *group = (struct fake *)object;
    for (size_t i = 0; i < group->count; i++) {
        if (span_is(name, group->names[i])) {
            *out = object_ref(group->members[i]);
            return 0;
        }
    }
    return fail(ENOENT, "no such member");
}

static int fake_attributes(struct object *object, struct properties *out)
{
    const struct properties *attributes = &((struct fake *)object)->attributes;
    for (size_t i = 0; i < attributes->count; i++)
        properties_add_copy(out, &attributes->items[i]);
    return properties_status(out);
}

static void fake_destroy(struct object *object)
{
    struct fake *fake = (struct fake *)object;
    properties_free(&fake->attributes);
    for (size_t i = 0; i < fake->count; i++)
        object_unref(fake->members[i]);
}

static struct fake *fake_new(enum object_kind kind)
{
    static const struct object_ops ops = {.list = fake_list,
                                          .open_member = fake_open_member,
                                          .attributes = fake_attributes,
                                          .destroy = fake_destroy};
    static uint64_t address;
    struct object *object;
    if (object_new(sizeof(struct fake), &ops, kind, file, &object) < 0)
        abort();
    object->has_attributes = true;
    object->address = ++address;
    return (struct fake *)object;
}

static const char *next_word(void)
{
    const char *word = strtok_r(nullptr, " \n", &words);
    return word ? word : "";
}

/* i4, u1, f8 and the like; char, text, path; paths (a sequence) and user (a path and an axis). */
static struct dtype *parse_type(const char *word)
{
    const struct dtype_member user[] = {{.name = "dataset", .type = dtype_reference()},
                                        {.name = "axis", .type = dtype_number(DTYPE_INT, 4)}};
    struct dtype *type = nullptr;
    if (!strcmp(word, "char"))
        dtype_new_bytes(DTYPE_CHARS, 1, &type);
    else if (!strcmp(word, "paths"))
        dtype_new_around(DTYPE_SEQUENCE, dtype_reference(), &type);
    else if (!strcmp(word, "user"))
        dtype_new_compound(user, COUNT_OF(user), &type);
    else if (!strcmp(word, "path"))
        type = dtype_reference();
    else if (word[0] && word[1])
        type = dtype_number(word[0] == 'f'   ? DTYPE_FLOAT
                            : word[0] == 'u' ? DTYPE_UINT
                                             : DTYPE_INT,
                            (size_t)(word[1] - '0'));
    return type ? type : dtype_string();
}

static void parse_value(const struct dtype *type, char *out, struct arena *arena)
{
    const char *word = next_word();
    struct span text = {arena_copy(arena, word, strlen(word)), strlen(word)};
    for (char *tilde; (tilde = strchr(text.data, '~'));)
        *tilde = ' ';
    if (type->kind == DTYPE_SEQUENCE)
        text = (struct span){arena_copy(arena, &text, sizeof text), sizeof text};
    int64_t integer = strtoll(type->kind == DTYPE_COMPOUND ? next_word() : word, nullptr, 10);
    if (type->is_variable) {
        memcpy(out, &text, sizeof text);
        memcpy(out + sizeof text, &integer, type->size - sizeof text);
    } else if (type->kind == DTYPE_FLOAT && type->size == sizeof(double)) {
        memcpy(out, &(double){strtod(word, nullptr)}, sizeof(double));
    } else {
        memset(out, 0, type->size);
        memcpy(out, &integer, MIN(type->size, sizeof integer));
    }
}

static struct array *parse_array(void)
{
    struct dtype *type = parse_type(next_word());
    int rank = (int)(strtoul(next_word(), nullptr, 10) % 4);
    uint64_t shape[3] = {};
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = strtoul(next_word(), nullptr, 10) % (MOST_VALUES / MAX(count, 1) + 1);
        count *= shape[axis];
    }
    struct arena arena = {};
    char *values = arena_allocate(&arena, count * type->size + 1);
    for (size_t i = 0; i < count; i++)
        parse_value(type, values + i * type->size, &arena);
    struct array *array;
    if (array_in_memory(type, rank, shape, values, &arena, &array) < 0)
        abort();
    dtype_unref(type);
    return array;
}

static struct object *parse_group(int depth)
{
    struct fake *group = fake_new(OBJECT_GROUP);
    struct fake *latest = group;
    for (const char *word; *(word = next_word()) && strcmp(word, "end") != 0;) {
        const char *name = next_word();
        if (word[0] == 'a') {
            struct array *value = parse_array();
            properties_add(&latest->attributes, name, value);
            array_unref(value);
        } else if (group->count < MOST_MEMBERS) {
            bool is_group = word[0] == 'g' && depth < MOST_DEPTH;
            latest = is_group ? (struct fake *)parse_group(depth + 1) : fake_new(OBJECT_DATASET);
            latest->object.array = is_group ? nullptr : parse_array();
            group->names[group->count] = name;
            group->members[group->count++] = &latest->object;
        }
    }
    return &group->object;
}

/* Any run of elements must read as it does within the whole. */
static void read_array(struct array *array)
{
    size_t size = array->type->size;
    size_t count = MIN(array->count, MOST_BYTES / size);
    char *whole = malloc(count * size + 1);
    char *part = malloc(count * size + 1);
    struct arena arena = {};
    struct selection all;
    selection_all(&all, array->rank, array->shape);
    array_plan(array, &all, &(struct plan){});
    size_t first = count / 3;
    if (array_read_run(array, 0, count, whole, &arena) == 0 &&
        array_read_run(array, first, count / 2, part, &arena) == 0 && !array->type->is_variable &&
        memcmp(whole + first * size, part, count / 2 * size) != 0)
        abort();
    arena_free(&arena);
    free(whole);
    free(part);
}

static void visit(struct object *object)
{
    struct properties properties = {};
    object_attributes(object, &properties);
    object_describe(object, &properties);
    properties_free(&properties);
    if (object->array)
        read_array(object->array);
    if (object->kind != OBJECT_GROUP)
        return;

    const struct span fields[] = {span_of("a"), span_of("b")};
    struct object *other;
    for (size_t count = 0; count <= COUNT_OF(fields); count++) {
        if (convention_group_dataset(object, fields, count, &other) == 0) {
            visit(other);
            object_unref(other);
        }
    }
    struct listing listing = {};
    object_list(object, &listing);
    for (size_t i = 0; i < listing_count(&listing); i++) {
        if (object_open_member(object, listing_at(&listing, i)->name, &other) == 0) {
            visit(other);
            object_unref(other);
        }
    }
    listing_free(&listing);
}

static void remove_file(void)
{
    unlink(path);
}

/* Only the header that MATLAB's convention looks for is on disk. */
static void start(void)
{
    static const struct settings settings = {.max_open_files = 4, .idle_close = 1000};
    int descriptor = mkstemp(path);
    if (dprintf(descriptor, "MATLAB 7.3 MAT-file") < 0 || close(descriptor) < 0 ||
        atexit(remove_file) != 0 || file_open(&settings, path, &file) < 0)
        abort();
    threads_configure(1);
    cache_configure(16 * MIB);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!file)
        start();
    char *text = copy_text((const char *)data, size);
    words = text;
    struct object *stored = parse_group(0);
    stored->is_root = true;
    struct object *root;
    if (convention_apply(stored, &root) < 0)
        abort();
    visit(root);
    object_unref(root);
    object_unref(stored);
    free(text);
    return 0;
}
