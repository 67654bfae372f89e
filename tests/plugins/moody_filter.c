/* moody_filter.c: a libhdf5 plugin that stores chunks as they are, and misbehaves on request.
 *
 * A chunk's first byte says how, which gives the tests crashes and hangs without a damaged file. */
#include <H5PLextern.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOODY_FILTER = 400
};

static void burn(clock_t seconds)
{
    for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;)
        continue;
}

/* Only while the file $MOODY_ONCE exists, which it removes. */
static void raise_once(int signal)
{
    const char *marker = getenv("MOODY_ONCE");
    if (marker && unlink(marker) == 0)
        (void)raise(signal);
}

static size_t decode(unsigned, size_t, const unsigned *, size_t size, size_t *room, void **data)
{
    char mood = *(char *)*data;
    if (mood == 'c')
        abort();
    if (mood == 'k' || mood == 's')
        raise_once(mood == 'k' ? SIGKILL : SIGSTOP);
    if (mood == 'w' || mood == 'h')
        burn(mood == 'w' ? 1 : 1000);
    /* As real plugins do, it calls back into libhdf5. */
    void *copy = H5Zfilter_avail(MOODY_FILTER) > 0 ? H5allocate_memory(size, 0) : nullptr;
    if (!copy)
        return 0;
    memcpy(copy, *data, size);
    H5free_memory(*data);
    *data = copy;
    *room = size;
    return size;
}

H5PL_type_t H5PLget_plugin_type(void)
{
    return H5PL_TYPE_FILTER;
}

/* With $MOODY_LOADED, it makes that file and hangs, as soon as a dataset that needs it is opened.
 */
const void *H5PLget_plugin_info(void)
{
    const char *marker = getenv("MOODY_LOADED");
    if (marker && close(creat(marker, 0600)) == 0)
        burn(1000);
    static const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, MOODY_FILTER, 0,       1,
                                        "moody",          nullptr,      nullptr, decode};
    return &filter;
}
