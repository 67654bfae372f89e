#include "cli/option_values.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/number.h"
#include "formats/formats.h"
#include "table/unknown.h"
#include "view/view.h"

static int set_flag(struct invocation *, void *field, const char *)
{
    *(bool *)field = true;
    return 0;
}

static int set_text(struct invocation *, void *field, const char *value)
{
    *(const char **)field = value;
    return 0;
}

static int set_choice(void *field, const char *value, const char *(*choice_at)(size_t index))
{
    struct buffer all = {};
    const char *choice;
    for (size_t i = 0; (choice = choice_at(i)) && strcmp(choice, value) != 0; i++)
        buffer_printf(&all, "%s%s", i ? ", " : "", choice);
    *(const char **)field = choice;
    int status =
        choice ? 0 : fail(EINVAL, "\"%s\" is not one of %.*s", value, SPAN_ARGS(buffer_span(&all)));
    buffer_free(&all);
    return status;
}

static const char *view_name(size_t index)
{
    return view_at(index) ? view_at(index)->name : nullptr;
}

static int set_view(struct invocation *, void *field, const char *value)
{
    return set_choice(field, value + (value[0] == '.'), view_name);
}

static int set_format(struct invocation *, void *field, const char *value)
{
    return set_choice(field, value, formats_name);
}

static int set_unknown(struct invocation *invocation, void *field, const char *value)
{
    enum unknown_policy policy;
    TRY(unknown_parse(value, &policy));
    return set_text(invocation, field, value);
}

/* Returns what follows the number, or nullptr if there is none within the bounds. */
static const char *parse_number(const char *value, double least, double most, double *number)
{
    const char *rest = number_parse_double(value, value + strlen(value), number);
    return rest && *number >= least && *number <= most ? rest : nullptr;
}

static int set_count(struct invocation *, void *field, const char *value)
{
    double number;
    if (value[strspn(value, "0123456789")] || !parse_number(value, 1, INT_MAX, &number))
        return fail(EINVAL, "\"%s\" is not a whole number from 1 to %d", value, INT_MAX);
    *(unsigned *)field = (unsigned)number;
    return 0;
}

static int set_seconds(struct invocation *, void *field, const char *value)
{
    const char *rest = parse_number(value, 0, 1e9, field);
    return rest && !*rest ? 0 : fail(EINVAL, "\"%s\" is not a number of seconds", value);
}

static int set_size(struct invocation *, void *field, const char *value)
{
    static const char units[] = "KMGT";
    double size = 0;
    const char *rest = parse_number(value, 0, 1e18, &size);
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : nullptr;
    if (unit) {
        size *= (double)(KIB << 10 * (unit - units));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if (!rest || (*rest && strcmp(rest, "B") != 0) || size > 1e18)
        return fail(EINVAL, "\"%s\" is not a size such as 512M or 2G", value);
    if (size < (double)(64 * KIB))
        return fail(EINVAL, "%s is less than the least, 64K", value);
    *(size_t *)field = (size_t)size;
    return 0;
}

int option_allow_root(struct invocation *invocation, const char *path)
{
    struct settings *settings = &invocation->settings;
    char canonical[PATH_MAX];
    struct stat found;
    if (!realpath(path, canonical) || stat(canonical, &found) < 0)
        return fail_errno("%s", path);
    if (!S_ISDIR(found.st_mode))
        return fail(ENOTDIR, "%s is not a directory", path);
    size_t count = settings->allowed_root_count;
    const char **roots = arena_allocate(&invocation->arena, (count + 1) * sizeof *roots);
    if (!roots || !(roots[count] = arena_copy(&invocation->arena, canonical, strlen(canonical))))
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        roots[i] = settings->allowed_roots[i];
    settings->allowed_roots = roots;
    settings->allowed_root_count++;
    return 0;
}

static int add_root(struct invocation *invocation, void *, const char *value)
{
    return option_allow_root(invocation, value);
}

/* What mount(8) and fstab pass on, and what has no meaning for a mount that is always read-only. */
static bool is_ignored(const char *option)
{
    static const char *const ignored[] = {"rw",      "dev",      "suid",     "defaults", "auto",
                                          "noauto",  "user",     "users",    "nouser",   "nofail",
                                          "_netdev", "relatime", "nonempty", ""};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        if (strcmp(option, ignored[i]) == 0)
            return true;
    return span_starts_with(span_of(option), "x-") || span_starts_with(span_of(option), "user=");
}

/* One of our long options, with underscores for dashes too, or else one of FUSE's. */
static int add_mount_option(struct invocation *invocation, const char *option)
{
    size_t size = strcspn(option, "=");
    const char *value = option[size] ? option + size + 1 : nullptr;
    const struct option_kind *kind;
    for (size_t i = 0; (kind = option_at(i)); i++) {
        bool is_named = kind->name && !kind->commands && strlen(kind->name) == size;
        for (size_t j = 0; is_named && j < size; j++)
            is_named = kind->name[j] == (option[j] == '_' ? '-' : option[j]);
        if (is_named && !kind->value != !value)
            return fail(EINVAL, value ? "%s takes no value" : "%s needs a value", kind->name);
        if (is_named)
            return option_apply(kind, invocation, value);
    }
    struct buffer *passed = &invocation->fuse_options;
    if (!is_ignored(option))
        buffer_printf(passed, "%s%s", passed->size ? "," : "", option);
    return buffer_status(passed);
}

static int add_mount_options(struct invocation *invocation, void *, const char *value)
{
    char *rest = arena_copy(&invocation->arena, value, strlen(value));
    if (!rest)
        return -ENOMEM;
    while (rest)
        TRY(add_mount_option(invocation, strsep(&rest, ",")));
    return 0;
}

#define AT(member) offsetof(struct invocation, member)

static const struct option_kind kinds[] = {
    {"view", 0, "FORMAT", nullptr, "list datasets as bin, npy, txt, csv, tsv, json or png",
     set_view, AT(settings.view)},
    {"raw", 0, nullptr, nullptr, "values as stored, with no netCDF, MATLAB, ... decoding", set_flag,
     AT(settings.raw)},
    {"cache-size", 0, "SIZE", nullptr, "memory for decoded data (default 256M)", set_size,
     AT(settings.cache_size)},
    {"max-open-files", 0, "N", nullptr, "source files kept open (default 64)", set_count,
     AT(settings.max_open_files)},
    {"idle-close", 0, "SECONDS", nullptr, "close a source unused for this long (default 5)",
     set_seconds, AT(settings.idle_close)},
    {"threads", 0, "N", nullptr, "threads that decode (default: the usable CPUs)", set_count,
     AT(settings.threads)},
    {"allow-outside", 0, "DIR", nullptr, "let links and external data lead into DIR too", add_root,
     0},
    {"format", 0, "NAME", nullptr, "a table's format, where its content does not tell", set_format,
     AT(settings.format)},
    {"keys", 0, "FILE", nullptr, "a table's keys: one to a line, or an HDF5 dataset", set_text,
     AT(settings.keys)},
    {"vectors", 0, "PATH", nullptr, "the dataset, tensor or archive member that is the table",
     set_text, AT(settings.vectors)},
    {"unknown", 0, "POLICY", nullptr, "error, zero, mean, subwords or key:KEY for an unknown key",
     set_unknown, AT(settings.unknown)},
    {"foreground", 'f', nullptr, "mount", "stay in the foreground, and log to stderr", set_flag,
     AT(foreground)},
    {nullptr, 'o', "OPTION,...", "mount run", "FUSE's options, and the long ones above",
     add_mount_options, 0},
    {nullptr, 'l', nullptr, "ls", "show modes, sizes and link targets", set_flag, AT(long_format)},
    {nullptr, 'R', nullptr, "ls", "list all that is below", set_flag, AT(recursive)},
    {nullptr, 'k', "N", "nearest", "neighbours for each query (default 100)", set_count,
     AT(neighbours)},
    {"by-vector", 0, nullptr, "nearest", "queries are vectors, one to a line", set_flag,
     AT(by_vector)},
    {"float16", 0, nullptr, "pack", "store the vectors as float16", set_flag, AT(float16)},
    {"zstd", 0, nullptr, "pack", "compress the vectors", set_flag, AT(zstd)},
    {"force", 0, nullptr, "pack", "replace OUT.h5 if it exists", set_flag, AT(force)},
};

const struct option_kind *option_at(size_t index)
{
    return index < COUNT_OF(kinds) ? &kinds[index] : nullptr;
}

int option_apply(const struct option_kind *kind, struct invocation *invocation, const char *value)
{
    int status = kind->set(invocation, (char *)invocation + kind->offset, value);
    if (status < 0 && kind->name)
        error_prefix("--%s", kind->name);
    else if (status < 0)
        error_prefix("-%c", kind->letter);
    return status < 0 && status != -ENOMEM ? -EINVAL : status;
}
