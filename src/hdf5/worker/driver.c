/* driver.c: the only way from libhdf5 to a file: read-only, through a descriptor, without locks. */
#include "hdf5/worker/driver.h"

#include <inttypes.h>

#include "hdf5/worker/report.h"
#include "source/file.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

#define BLOCK_SIZE (4 * KIB)

enum {
    BLOCK_COUNT = 64,
    DRIVER_VALUE = 511 /* of the range that libhdf5 leaves for unregistered drivers */
};

struct driver_file {
    H5FD_t base;
    int descriptor;
    uint64_t size;
    uint64_t serial;
    haddr_t allocated_end;
};

/* Metadata comes in many small reads that lie close together. */
static struct block {
    uint64_t serial, index;
    char data[BLOCK_SIZE];
} blocks[BLOCK_COUNT];

static hid_t access_list;
static struct driver_file *offered; /* the one file that libhdf5 may open just now */
static struct chunk_place probe;    /* a read into this is noted in it instead */

static herr_t refuse(const char *cause)
{
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, "%s",
             cause);
    return -1;
}

static H5FD_t *open_file(const char *, unsigned, hid_t, haddr_t)
{
    struct driver_file *file = offered ? malloc(sizeof *file) : nullptr;
    if (!file)
        return nullptr;
    *file = *offered;
    return &file->base;
}

static herr_t close_file(H5FD_t *file)
{
    free(file);
    return 0;
}

static int compare_files(const H5FD_t *a, const H5FD_t *b)
{
    uint64_t first = ((const struct driver_file *)a)->serial;
    uint64_t second = ((const struct driver_file *)b)->serial;
    return (first > second) - (first < second);
}

static herr_t query_features(const H5FD_t *, unsigned long *features)
{
    *features = H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_SUPPORTS_SWMR_IO;
    return 0;
}

/* A writer that flushes one dataset leaves the file's end in the superblock as it was. */
static haddr_t get_allocated_end(const H5FD_t *base, H5FD_mem_t)
{
    const struct driver_file *file = (const struct driver_file *)base;
    return MAX(file->allocated_end, file->size);
}

static herr_t set_allocated_end(H5FD_t *file, H5FD_mem_t, haddr_t end)
{
    ((struct driver_file *)file)->allocated_end = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t)
{
    return ((const struct driver_file *)file)->size;
}

static int read_through_blocks(const struct driver_file *file, uint64_t offset, size_t size,
                               char *out)
{
    while (size > 0) {
        uint64_t index = offset / BLOCK_SIZE;
        uint64_t start = index * BLOCK_SIZE;
        struct block *block = &blocks[index % BLOCK_COUNT];
        if (block->serial != file->serial || block->index != index) {
            block->serial = 0;
            TRY(file_read_borrowed(file->descriptor, start, MIN(BLOCK_SIZE, file->size - start),
                                   block->data));
            block->serial = file->serial;
            block->index = index;
        }
        size_t piece = MIN(size, start + BLOCK_SIZE - offset);
        memcpy(out, block->data + (offset - start), piece);
        out += piece;
        offset += piece;
        size -= piece;
    }
    return 0;
}

static herr_t read_file(H5FD_t *base, H5FD_mem_t kind, hid_t, haddr_t offset, size_t size,
                        void *out)
{
    const struct driver_file *file = (struct driver_file *)base;
    if (out == &probe) {
        probe = (struct chunk_place){.offset = offset, .size = size, .state = CHUNK_STORED};
        return 0;
    }
    size_t present = offset < file->size ? MIN(size, file->size - offset) : 0;
    if (present < size) {
        /* libhdf5 guesses the length of these headers, and under SWMR may guess past the end. */
        bool is_guess =
            (kind == H5FD_MEM_SUPER || kind == H5FD_MEM_OHDR) && present > 0 && size <= BLOCK_SIZE;
        if (!is_guess)
            return refuse("it lies past the end of the file, which is truncated or damaged");
        memset((char *)out + present, 0, size - present);
    }
    report_read(present);
    int status = present < BLOCK_SIZE ? read_through_blocks(file, offset, present, out)
                                      : file_read_borrowed(file->descriptor, offset, present, out);
    return status < 0 ? refuse(error_text()) : 0;
}

static herr_t write_file(H5FD_t *, H5FD_mem_t, hid_t, haddr_t, size_t, const void *)
{
    return refuse("slabfs never writes to a source");
}

/* libhdf5 looks for the mark of an unfinished writer only if the driver can lock. */
static herr_t pretend_to_lock(H5FD_t *, hbool_t)
{
    return 0;
}

static herr_t pretend_to_unlock(H5FD_t *)
{
    return 0;
}

static const H5FD_class_t driver_class = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = DRIVER_VALUE,
#endif
    .name = "slabfs",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_SEMI,
    .open = open_file,
    .close = close_file,
    .cmp = compare_files,
    .query = query_features,
    .get_eoa = get_allocated_end,
    .set_eoa = set_allocated_end,
    .get_eof = get_size,
    .read = read_file,
    .write = write_file,
    .lock = pretend_to_lock,
    .unlock = pretend_to_unlock,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

/* By default a low hit rate grows the cache, and a walk over many objects, which never hits, then
 * takes hundreds of megabytes. It still grows at once for a single large entry. */
static herr_t limit_metadata_cache(void)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Pget_mdc_config(access_list, &cache) < 0)
        return -1;
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = 512 * KIB;
    cache.max_size = 128 * MIB;
    cache.incr_mode = H5C_incr__off;
    cache.decr_mode = H5C_decr__off;
    cache.flash_multiple = 2;
    return H5Pset_mdc_config(access_list, &cache);
}

int driver_start(void)
{
    hid_t driver = H5FDregister(&driver_class);
    access_list = H5Pcreate(H5P_FILE_ACCESS);
    /* One attempt at each checksum: a file that changes under us becomes a new version anyway. */
    if (driver < 0 || H5Pset_driver(access_list, driver, nullptr) < 0 ||
        limit_metadata_cache() < 0 || H5Pset_metadata_read_attempts(access_list, 1) < 0)
        return fail_library("cannot register the file driver");
    return 0;
}

static int explain_refusal(uint64_t size)
{
    if (library_blames("truncated file"))
        return fail(EIO,
                    "the file is truncated: it ends after %" PRIu64
                    " bytes, sooner than its header "
                    "says; copy it again, or wait until its writer has flushed it",
                    size);
    if (library_blames("already open for write"))
        return fail(EIO, "a writer has the file open without SWMR, or never closed it; wait for "
                         "the writer, or if it is gone run h5clear -s on the file");
    return fail_library(
        "the file is damaged, unflushed by its writer, or too new for this libhdf5");
}

int driver_open(int descriptor, uint64_t size, hid_t *file)
{
    static uint64_t serial;
    struct driver_file offer = {.descriptor = descriptor, .size = size, .serial = ++serial};
    offered = &offer;
    int status = 0;
    *file = H5Fopen(DRIVER_FILE_NAME, H5F_ACC_RDONLY, access_list);
    if (*file < 0) {
        status = explain_refusal(size);
        offer.serial = ++serial;
        *file = H5Fopen(DRIVER_FILE_NAME, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access_list);
    }
    offered = nullptr;
    return *file < 0 ? status : 0;
}

/* The documented calls for this take time linear in the number of chunks, and some versions leave
 * the user block out of the address. What libhdf5 asks the driver to read is always right. */
struct chunk_place driver_locate(hid_t dataset, const hsize_t *corner)
{
    uint32_t skipped = 0;
    probe = (struct chunk_place){.state = CHUNK_DAMAGED};
    if (H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped, &probe) >= 0) {
        probe.skipped_filters = skipped;
        return probe;
    }
    /* Any other failure to find it may be damage. */
    bool is_unwritten = library_blames("chunk address isn't defined");
    return (struct chunk_place){.state = is_unwritten ? CHUNK_UNWRITTEN : CHUNK_DAMAGED};
}
