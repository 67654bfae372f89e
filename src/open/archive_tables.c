/* archive_tables.c: the tables in a zip or tar archive.
 *
 * A member's name is only ever shown, never used as a path, and links are left out. So nothing in
 * an archive can reach outside it. */
#include "open/archive_tables.h"

#include <fnmatch.h>

#include "open/lazy.h"
#include "open/reader.h"
#include "open/unpack.h"

enum {
    MOST_MEMBERS = 100000,
    LONGEST_LIST = ERROR_TEXT_SIZE / 2
};

struct packed_table {
    const char *name;
    size_t index; /* among all the members */
};

struct archive_group {
    struct object object;
    struct layer layer; /* with a reference to `content`, and `route` in `names` */
    enum container_kind kind;
    struct buffer list;
    struct packed_table *tables; /* in `list`, sorted by name */
    size_t count;
    size_t common; /* the size of the directory that was dropped from before each name */
    struct arena names;
};

/* What the lazy group of one table needs. */
struct choice {
    struct archive_group *group;
    const struct packed_table *table;
};

/* Judged by name, since the content is not unpacked yet. */
static bool is_paperwork(const char *path)
{
    static const char *const patterns[] = {
        ".*",    "readme*", "licen[cs]e*", "copying*", "notice*", "changelog*", "citation*", "*.md",
        "*.rst", "*.pdf",   "*.htm",       "*.html",   "*.json",  "*.yaml",     "*.yml",     "*.py",
        "*.sh",  "*.log",   "*.md5",       "*.sha256", "md5sum*", "sha*sums",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], basename(path), FNM_CASEFOLD) == 0)
            return true;
    return *basename(path) == '\0';
}

static int collect_tables(struct archive_group *group, struct reader *reader)
{
    for (size_t index = 0;; index++) {
        struct reader_member member;
        int found = reader_next(reader, &member);
        if (found <= 0)
            return found < 0 ? found : buffer_status(&group->list);
        if (index == MOST_MEMBERS)
            return fail(EFBIG, "the archive has over %d members; unpack it yourself", MOST_MEMBERS);
        if (!member.has_content || is_paperwork(member.name))
            continue;
        struct packed_table table = {arena_copy(&group->names, member.name, strlen(member.name)),
                                     index};
        if (!table.name)
            return -ENOMEM;
        buffer_append(&group->list, &table, sizeof table);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct packed_table *)a)->name, ((const struct packed_table *)b)->name);
}

/* Of members with one name the last counts, as it does when tar extracts them. */
static void sort_tables(struct archive_group *group)
{
    struct packed_table *tables = group->tables;
    qsort(tables, group->count, sizeof *tables, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < group->count; i++) {
        if (compare_names(&tables[i], &tables[kept - 1]) != 0)
            tables[kept++] = tables[i];
        else if (tables[i].index > tables[kept - 1].index)
            tables[kept - 1] = tables[i];
    }
    group->count = kept;
}

static void drop_common_directory(struct archive_group *group)
{
    const char *first = group->tables[0].name, *last = group->tables[group->count - 1].name;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        if (first[i] == '/')
            group->common = i + 1;
    for (size_t i = 0; i < group->count; i++)
        group->tables[i].name += group->common;
}

static int read_tables(struct archive_group *group)
{
    struct reader *reader;
    TRY(reader_open(group->layer.content, group->kind, &reader));
    int status = collect_tables(group, reader);
    reader_close(reader);
    TRY(status);
    group->tables = (struct packed_table *)group->list.data;
    group->count = group->list.size / sizeof(struct packed_table);
    if (group->count == 0)
        return fail(EINVAL, "the %s archive holds no table", container_name(group->kind));
    sort_tables(group);
    drop_common_directory(group);
    return 0;
}

static int open_table(const struct archive_group *group, const struct packed_table *table,
                      struct object **out)
{
    return fail_within(unpack_open(&group->layer, group->kind, table->index, table->name, out),
                       "%s", table->name);
}

static int enter_choice(struct file *, void *context, struct object **root)
{
    const struct choice *choice = context;
    return open_table(choice->group, choice->table, root);
}

static void free_choice(void *context)
{
    object_unref(&((struct choice *)context)->group->object);
    free(context);
}

static int archive_list(struct object *object, struct listing *out)
{
    const struct archive_group *group = (struct archive_group *)object;
    for (size_t i = 0; i < group->count; i++)
        TRY(listing_add(out, span_of(group->tables[i].name), OBJECT_GROUP));
    return 0;
}

static int archive_open_member(struct object *object, struct span name, struct object **out)
{
    struct archive_group *group = (struct archive_group *)object;
    char *text = copy_text(name.data, name.size);
    if (!text)
        return -ENOMEM;
    const struct packed_table *table = bsearch(&(struct packed_table){.name = text}, group->tables,
                                               group->count, sizeof *table, compare_names);
    free(text);
    if (!table || !span_is(name, table->name))
        return fail(ENOENT, "the archive has no such table");
    struct choice *choice = allocate(1, sizeof *choice);
    if (!choice)
        return -ENOMEM;
    *choice = (struct choice){(struct archive_group *)object_ref(object), table};
    return lazy_group(object->file, (struct opener){enter_choice, free_choice, choice}, out);
}

static void archive_destroy(struct object *object)
{
    struct archive_group *group = (struct archive_group *)object;
    file_unref(group->layer.content);
    buffer_free(&group->list);
    arena_free(&group->names);
}

static const struct object_ops archive_ops = {
    .list = archive_list,
    .open_member = archive_open_member,
    .destroy = archive_destroy,
};

static int fail_with_choices(const struct archive_group *group)
{
    struct buffer list = {};
    size_t shown = 0;
    for (; shown < group->count && list.size < LONGEST_LIST; shown++)
        buffer_printf(&list, "%s%s", shown ? ", " : "", group->tables[shown].name);
    int status = buffer_status(&list);
    if (status >= 0)
        status =
            fail(EINVAL, "choose one of the archive's %zu members with --vectors MEMBER: %.*s%s",
                 group->count, (int)list.size, list.data, shown < group->count ? ", ..." : "");
    buffer_free(&list);
    return status;
}

int archive_tables_refuse_several(const struct object *object)
{
    return object->ops == &archive_ops ? fail_with_choices((const struct archive_group *)object)
                                       : 0;
}

/* The size of `name` if `path` is that or leads through it; else 0. */
static size_t match_member(const char *path, const char *name)
{
    size_t size = strlen(name);
    return strncmp(path, name, size) == 0 && (path[size] == '\0' || path[size] == '/') ? size : 0;
}

/* `path` is MEMBER or MEMBER/INSIDE, where MEMBER may have the common directory or not. The only
 * member need not be named. */
static int open_chosen(struct archive_group *group, const char *path, struct object **out)
{
    const struct packed_table *chosen = group->tables;
    size_t longest = 0;
    for (size_t i = 0; path && i < group->count; i++) {
        const char *name = group->tables[i].name;
        size_t size = MAX(match_member(path, name), match_member(path, name - group->common));
        if (size > longest) {
            longest = size;
            chosen = &group->tables[i];
        }
    }
    if (longest == 0 && group->count > 1)
        return fail_within(fail_with_choices(group), "there is no member '%s'", path);
    if (longest > 0) {
        path += longest + (path[longest] == '/');
        path = *path ? path : nullptr;
    }
    group->layer.vectors = path;
    return open_table(group, chosen, out);
}

int archive_tables_open(const struct layer *archive, enum container_kind kind, struct object **out)
{
    struct object *object;
    TRY(object_new(sizeof(struct archive_group), &archive_ops, OBJECT_GROUP, archive->origin,
                   &object));
    struct archive_group *group = (struct archive_group *)object;
    object->is_root = true;
    group->kind = kind;
    group->layer = (struct layer){
        .origin = archive->origin,
        .content = file_ref(archive->content),
        .route = arena_copy(&group->names, archive->route, strlen(archive->route)),
        .depth = archive->depth,
    };
    int status = group->layer.route ? read_tables(group) : -ENOMEM;
    if (status >= 0 && (group->count == 1 || archive->vectors))
        status = open_chosen(group, archive->vectors, out);
    else if (status >= 0)
        *out = object_ref(object);
    object_unref(object);
    return status;
}
