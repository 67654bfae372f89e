/* references.c: the paths of the objects that references point to.
 *
 * H5Iget_name searches the whole file for each one, so the file is walked once instead, in the same
 * order, which picks the same name among an object's hard links. */
#include "hdf5/worker/references.h"

#include "hdf5/worker/driver.h"
#include "hdf5/worker/report.h"

struct known_path {
    struct map_link link;
    uint64_t address;
    char path[];
};

static uint64_t hash_address(uint64_t address)
{
    return map_hash(&address, sizeof address, 0);
}

static const char *find_path(const struct source *source, uint64_t address)
{
    for (struct map_link *link = map_first(&source->paths, hash_address(address)); link;
         link = map_next(link)) {
        const struct known_path *known = CONTAINER_OF(link, struct known_path, link);
        if (known->address == address)
            return known->path;
    }
    return nullptr;
}

static herr_t add_path(struct source *source, uint64_t address, const char *relative)
{
    if (find_path(source, address))
        return 0;
    report_step();
    size_t size = strlen(relative) + 1;
    struct known_path *known = arena_allocate(&source->path_memory, sizeof *known + 1 + size);
    if (!known)
        return -1;
    known->address = address;
    known->path[0] = '/';
    memcpy(known->path + 1, relative, size);
    map_insert(&source->paths, &known->link, hash_address(address));
    return 0;
}

static herr_t visit_link(hid_t, const char *path, const H5L_info_t *link, void *source)
{
    return link->type == H5L_TYPE_HARD ? add_path(source, link->u.address, path) : 0;
}

static void learn_paths(struct source *source)
{
    source->has_paths = true;
    source->has_all_paths =
        add_path(source, source_root_address(source), "") >= 0 &&
        H5Lvisit(source->file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, source) >= 0;
}

#if H5_VERSION_GE(1, 12, 0)
static int open_revised_target(const void *element, hid_t *target)
{
    H5R_ref_t reference;
    memcpy(&reference, element, sizeof reference);
    char file_name[sizeof DRIVER_FILE_NAME + 1] = "";
    H5Rget_file_name(&reference, file_name, sizeof file_name);
    int status = 0;
    /* libhdf5 would open another file unconfined. */
    if (strcmp(file_name, DRIVER_FILE_NAME) != 0)
        status = fail(EIO, "it refers to an object in another file, which slabfs does not follow");
    else if ((*target = H5Ropen_object(&reference, H5P_DEFAULT, H5P_DEFAULT)) < 0)
        status = fail_library("cannot follow a reference");
    H5Rdestroy(&reference);
    return status;
}
#endif

static int open_target(struct source *source, [[maybe_unused]] enum delivery kind,
                       const void *element, hid_t *target)
{
#if H5_VERSION_GE(1, 12, 0)
    if (kind == DELIVERS_REVISED_REFERENCE)
        return open_revised_target(element, target);
#endif
    *target = H5Rdereference2(source->file, H5P_DEFAULT, H5R_DATASET_REGION, element);
    return *target < 0 ? fail_library("cannot follow a region reference") : 0;
}

static int find_address(struct source *source, enum delivery kind, const void *element,
                        uint64_t *address)
{
    static const char null_reference[64];
    memcpy(address, element, sizeof *address);
    size_t size = kind == DELIVERS_REVISED_REFERENCE ? sizeof null_reference : sizeof *address;
    if (kind == DELIVERS_OBJECT_REFERENCE || memcmp(element, null_reference, size) == 0)
        return 0;
    hid_t target = H5I_INVALID_HID;
    TRY(open_target(source, kind, element, &target));
    H5O_info_t facts;
    int status = 0;
    if (H5Oget_info2(target, &facts, H5O_INFO_BASIC) < 0)
        status = fail_library("cannot follow a reference");
    else
        *address = facts.addr;
    H5Oclose(target);
    return status;
}

int reference_path(struct source *source, enum delivery kind, const void *element,
                   const char **path)
{
    uint64_t address;
    TRY(find_address(source, kind, element, &address));
    *path = "";
    if (address == 0 || address == HADDR_UNDEF)
        return 0;
    if (!source->has_paths)
        learn_paths(source);
    const char *found = find_path(source, address);
    if (found)
        *path = found;
    else if (!source->has_all_paths)
        return fail(EIO, "cannot name the target of a reference: a group of the file is damaged");
    return 0;
}
