/* row_index.c: builds an index, or loads a cached one piece by piece and heals it. */
#include "formats/row_index.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/stats.h"
#include "base/work.h"
#include "formats/index_file.h"
#include "source/disk_cache.h"

/* A section of the cached index, in memory that costs nothing until a block is put there. */
struct loaded_section {
    char *allocation;
    char *data; /* aligned, so that no bucket of the hash index spans two cache lines */
    atomic_bool *has_block;
};

struct row_index {
    struct refs refs;
    struct file *file;
    const struct scanner *scanner;
    void *layout;
    char part[80]; /* its name in the disk cache */
    uint64_t identity;
    struct index_header header;

    /* From a scan: at once without a cached index, else only if that fails. */
    struct once scanned;
    struct buffer places;
    struct keys *keys;
    struct index_image image;

    struct file *cached;
    pthread_mutex_t loading;
    struct loaded_section loaded[SECTION_COUNT];
    int64_t loaded_bytes;
};

static void name_index(struct row_index *index)
{
    const struct scanner *scanner = index->scanner;
    const struct stat *stat = &index->file->stat;
    (void)snprintf(index->part, sizeof index->part, "index %d.%d %s %016" PRIx64,
                   INDEX_FILE_VERSION, KEYS_LAYOUT_VERSION, scanner->name,
                   XXH3_64bits(index->layout, scanner->layout_size));
    index->identity = disk_cache_identity(stat, index->part);
}

static void describe_scan(struct row_index *index, uint64_t end)
{
    struct key_parts parts = index->keys ? keys_parts(index->keys) : (struct key_parts){};
    struct span sections[] = {[SECTION_PLACES] = buffer_span(&index->places),
                              [SECTION_KEY_OFFSETS] = parts.offsets,
                              [SECTION_KEY_SLOTS] = parts.slots,
                              [SECTION_KEY_BYTES] = parts.bytes};
    index->image.header =
        (struct index_header){.identity = index->identity,
                              .rows = index->keys ? keys_count(index->keys)
                                                  : index->places.size / sizeof(struct row_place),
                              .duplicates = parts.duplicates,
                              .end = end};
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        index->image.sections[section] = sections[section].data;
        index->image.header.sizes[section] = sections[section].size;
    }
}

static int scan(void *context)
{
    struct row_index *index = context;
    struct row_list rows = {};
    struct progress progress;
    progress_start(&progress, "indexing", "the table", (uint64_t)index->file->stat.st_size);
    int status = index->scanner->scan(index->file, index->layout, &progress, &rows);
    if (status >= 0)
        status = buffer_status(&rows.places);
    if (status >= 0)
        status = key_list_status(&rows.keys);
    if (status >= 0 && key_list_count(&rows.keys))
        status = keys_build(&rows.keys, &index->keys);
    progress_finish(&progress);
    key_list_free(&rows.keys);
    if (status < 0) {
        buffer_free(&rows.places);
        return status;
    }
    index->places = rows.places;
    stats_add(COUNT_INDEX_BYTES, (int64_t)index->places.size);
    describe_scan(index, rows.end);
    disk_cache_store(index->file, index->part, index_file_write, &index->image);
    return 0;
}

/* Takes the block from the scan if there has been one, else from the cache. */
static int load_block(struct row_index *index, enum section section, uint64_t block)
{
    struct loaded_section *loaded = &index->loaded[section];
    size_t offset = block * INDEX_BLOCK_SIZE;
    size_t size = index_block_size(&index->header, section, block);
    if (atomic_load(&loaded->has_block[block]))
        return 0;
    if (!once_is_done(&index->scanned))
        TRY(index_file_read_block(index->cached, &index->header, section, block,
                                  loaded->data + offset));
    else if (memcmp(&index->header, &index->image.header, sizeof index->header) == 0)
        memcpy(loaded->data + offset, index->image.sections[section] + offset, size);
    else
        return fail(EIO, "the file no longer matches its cached index: mount it again");
    index->loaded_bytes += (int64_t)size;
    stats_add(COUNT_INDEX_BYTES, (int64_t)size);
    atomic_store(&loaded->has_block[block], true);
    return 0;
}

static int load_block_locked(struct row_index *index, enum section section, uint64_t block)
{
    pthread_mutex_lock(&index->loading);
    int status = load_block(index, section, block);
    pthread_mutex_unlock(&index->loading);
    return status;
}

static int load_range(struct row_index *index, enum section section, size_t offset, size_t size)
{
    for (size_t block = offset / INDEX_BLOCK_SIZE; block * INDEX_BLOCK_SIZE < offset + size;
         block++) {
        if (atomic_load(&index->loaded[section].has_block[block]) ||
            load_block_locked(index, section, block) >= 0)
            continue;
        TRY(once_run(&index->scanned, scan, index));
        TRY(load_block_locked(index, section, block));
    }
    return 0;
}

static int load_key_range(void *context, const void *data, size_t size)
{
    struct row_index *index = context;
    for (enum section section = SECTION_KEY_OFFSETS; section < SECTION_COUNT; section++) {
        size_t offset = (uintptr_t)data - (uintptr_t)index->loaded[section].data;
        if (offset < index->header.sizes[section])
            return load_range(index, section, offset, size);
    }
    return 0;
}

static void release_for_keys(void *context)
{
    row_index_unref(context);
}

static bool find_cached(struct row_index *index)
{
    struct file *cached;
    if (disk_cache_find(index->file, index->part, &cached) < 0)
        return false;
    if (index_file_read_header(cached, index->identity, &index->header) < 0) {
        file_unref(cached);
        return false;
    }
    index->cached = cached;
    return true;
}

static int open_cached(struct row_index *index, struct keys **keys)
{
    struct span sections[SECTION_COUNT];
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        struct loaded_section *loaded = &index->loaded[section];
        size_t size = index->header.sizes[section];
        loaded->allocation = allocate_uninitialised(size + CACHE_LINE, 1);
        loaded->has_block = allocate(size / INDEX_BLOCK_SIZE + 1, sizeof *loaded->has_block);
        if (!loaded->allocation || !loaded->has_block)
            return -ENOMEM;
        loaded->data = loaded->allocation + -(uintptr_t)loaded->allocation % CACHE_LINE;
        sections[section] = (struct span){loaded->data, size};
    }
    if (sections[SECTION_KEY_OFFSETS].size == 0)
        return 0;
    struct key_parts parts = {.bytes = sections[SECTION_KEY_BYTES],
                              .offsets = sections[SECTION_KEY_OFFSETS],
                              .slots = sections[SECTION_KEY_SLOTS],
                              .duplicates = index->header.duplicates};
    struct key_loader loader = {load_key_range, release_for_keys, row_index_ref(index)};
    return keys_on_demand(parts, loader, keys);
}

static int open_index(struct row_index *index, const void *layout, struct keys **keys)
{
    index->layout = copy_text(layout, index->scanner->layout_size);
    if (!index->layout)
        return -ENOMEM;
    name_index(index);
    if (find_cached(index))
        return open_cached(index, keys);
    TRY(once_run(&index->scanned, scan, index));
    index->header = index->image.header;
    if (index->keys)
        *keys = keys_ref(index->keys);
    return 0;
}

int row_index_open(struct file *file, const struct scanner *scanner, const void *layout,
                   struct keys **keys, struct row_index **out)
{
    struct row_index *index = allocate(1, sizeof *index);
    if (!index)
        return -ENOMEM;
    index->file = file_ref(file);
    index->scanner = scanner;
    pthread_mutex_init(&index->loading, nullptr);
    *keys = nullptr;
    int status = open_index(index, layout, keys);
    if (status < 0)
        row_index_unref(index);
    else
        *out = index;
    return status;
}

struct row_index *row_index_ref(struct row_index *index)
{
    refs_take(&index->refs);
    return index;
}

void row_index_unref(struct row_index *index)
{
    if (!index || !refs_drop(&index->refs))
        return;
    stats_add(COUNT_INDEX_BYTES, -index->loaded_bytes - (int64_t)index->places.size);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        free(index->loaded[section].allocation);
        free(index->loaded[section].has_block);
    }
    pthread_mutex_destroy(&index->loading);
    file_unref(index->cached);
    keys_unref(index->keys);
    buffer_free(&index->places);
    free(index->layout);
    file_unref(index->file);
    free(index);
}

const void *row_index_layout(const struct row_index *index)
{
    return index->layout;
}

uint64_t row_index_count(const struct row_index *index)
{
    return index->header.rows;
}

uint64_t row_index_end(const struct row_index *index)
{
    return index->header.end;
}

int row_index_places(struct row_index *index, uint64_t first, size_t count,
                     const struct row_place **out)
{
    if (first + count > index->header.sizes[SECTION_PLACES] / sizeof **out)
        return fail(EIO, "the index has no row %" PRIu64, first + count - 1);
    const char *places = index->cached ? index->loaded[SECTION_PLACES].data : index->places.data;
    *out = (const struct row_place *)places + first;
    if (!index->cached)
        return 0;
    return load_range(index, SECTION_PLACES, first * sizeof **out, count * sizeof **out);
}
