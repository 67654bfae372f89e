/* sources.c: the files that the daemon has handed over, and the objects kept open in them. */
#include "hdf5/worker/sources.h"

#include <sys/stat.h>
#include <unistd.h>

#include "hdf5/worker/driver.h"
#include "hdf5/worker/report.h"
#include "hdf5/worker/types.h"

#define MOST_CACHED_BYTES (64 * MIB)

enum {
    MOST_OPEN_FILES = 8, /* each costs libhdf5 over half a megabyte; the rest keep a descriptor */
    MOST_KEPT_OBJECTS = 32
};

/* The most recently used come first. */
static TAILQ_HEAD(, source) sources = TAILQ_HEAD_INITIALIZER(sources);
static TAILQ_HEAD(, kept) kept_objects = TAILQ_HEAD_INITIALIZER(kept_objects);

int sources_add(uint64_t serial, int descriptor)
{
    struct stat facts;
    struct source *source = fstat(descriptor, &facts) < 0 ? nullptr : allocate(1, sizeof *source);
    if (!source) {
        close(descriptor);
        return -ENOMEM;
    }
    source->serial = serial;
    source->descriptor = descriptor;
    source->size = (uint64_t)facts.st_size;
    source->file = H5I_INVALID_HID;
    TAILQ_INSERT_HEAD(&sources, source, by_age);
    return 0;
}

static struct source *find_source(uint64_t serial)
{
    struct source *source;
    TAILQ_FOREACH (source, &sources, by_age)
        if (source->serial == serial)
            break;
    return source;
}

int sources_use(uint64_t serial, struct source **out)
{
    struct source *source = find_source(serial);
    if (!source)
        return fail(EIO, "slabfs-hdf5 was not given the file");
    TAILQ_REMOVE(&sources, source, by_age);
    TAILQ_INSERT_HEAD(&sources, source, by_age);
    report_begin(source->size);
    if (source->file < 0) {
        TRY(driver_open(source->descriptor, source->size, &source->file));
        report_opened();
    }
    *out = source;
    return 0;
}

void source_close_file(struct source *source)
{
    if (source->file < 0)
        return;
    for (struct kept *kept = TAILQ_FIRST(&kept_objects), *next; kept; kept = next) {
        next = TAILQ_NEXT(kept, by_age);
        if (kept->source == source)
            source_drop(kept);
    }
    /* The driver's close degree makes this fail if anything in the file is still open, which
     * libhdf5 can leave behind after damage. Only a new process is rid of that. */
    if (H5Fclose(source->file) < 0)
        _exit(EXIT_FAILURE);
    source->file = H5I_INVALID_HID;
    report_closed();
    report_step();
}

void sources_remove(uint64_t serial)
{
    struct source *source = find_source(serial);
    if (!source)
        return;
    source_close_file(source);
    close(source->descriptor);
    map_clear(&source->paths, nullptr);
    arena_free(&source->path_memory);
    TAILQ_REMOVE(&sources, source, by_age);
    free(source);
}

void sources_remove_all(void)
{
    while (!TAILQ_EMPTY(&sources))
        sources_remove(TAILQ_FIRST(&sources)->serial);
}

void sources_trim(void)
{
    size_t count = 0;
    uint64_t cached = 0;
    for (struct kept *kept = TAILQ_FIRST(&kept_objects), *next; kept; kept = next) {
        next = TAILQ_NEXT(kept, by_age);
        /* The newest cache stays whatever its size, or its chunk would be decoded again. */
        bool overflows =
            cached && kept->cache_size && cached + kept->cache_size > MOST_CACHED_BYTES;
        if (++count > MOST_KEPT_OBJECTS || overflows)
            source_drop(kept);
        else
            cached += kept->cache_size;
    }
    count = 0;
    struct source *source;
    TAILQ_FOREACH (source, &sources, by_age)
        if (source->file >= 0 && ++count > MOST_OPEN_FILES)
            source_close_file(source);
}

uint64_t source_root_address(struct source *source)
{
    H5O_info_t root;
    if (source->root_address == 0 && H5Oget_info2(source->file, &root, H5O_INFO_BASIC) >= 0)
        source->root_address = root.addr;
    return source->root_address;
}

bool source_base(struct source *source, uint64_t *base)
{
    if (!source->knows_base) {
        hsize_t user_block = 0;
        size_t address_size = 0, length_size = 0;
        hid_t creation = H5Fget_create_plist(source->file);
        source->knows_base = H5Pget_userblock(creation, &user_block) >= 0 &&
                             H5Pget_sizes(creation, &address_size, &length_size) >= 0;
        library_release(creation);
        source->base = user_block;
        source->has_usual_sizes =
            address_size == sizeof(uint64_t) && length_size == sizeof(uint64_t);
    }
    *base = source->base;
    return source->has_usual_sizes && source->base <= source->size;
}

int source_open_object(struct source *source, uint64_t address, hid_t access, hid_t *object)
{
    hobj_ref_t reference = address;
    if (address == ROOT_ADDRESS)
        *object = H5Gopen2(source->file, "/", H5P_DEFAULT);
    else if (access == H5P_DEFAULT)
        *object = H5Oopen_by_addr(source->file, address);
    else /* the one call that takes both an address and an access list */
        *object = H5Rdereference2(source->file, access, H5R_OBJECT, &reference);
    if (*object < 0)
        return fail_library("the object is damaged, or too new for this libhdf5");
    report_opened();
    return 0;
}

void source_close_object(hid_t object)
{
    if (object < 0)
        return;
    H5Oclose(object);
    report_closed();
}

int source_keep(struct source *source, uint64_t address, struct kept **out)
{
    struct kept *kept;
    TAILQ_FOREACH (kept, &kept_objects, by_age)
        if (kept->source == source && kept->address == address)
            break;
    if (kept) {
        TAILQ_REMOVE(&kept_objects, kept, by_age);
    } else {
        hid_t object;
        TRY(source_open_object(source, address, H5P_DEFAULT, &object));
        kept = allocate(1, sizeof *kept);
        if (!kept) {
            source_close_object(object);
            return -ENOMEM;
        }
        *kept = (struct kept){.source = source, .address = address, .object = object};
    }
    TAILQ_INSERT_HEAD(&kept_objects, kept, by_age);
    *out = kept;
    return 0;
}

void source_drop(struct kept *kept)
{
    TAILQ_REMOVE(&kept_objects, kept, by_age);
    type_free(kept->type);
    source_close_object(kept->object);
    free(kept);
}
