#include "source/memory_map.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

/* Reused and never freed, so that the signal handler can walk them without a lock. */
struct memory_map {
    struct memory_map *older;
    _Atomic(char *) data; /* nullptr while unused */
    atomic_size_t size;
    atomic_bool has_faulted;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct memory_map *) newest;
static struct sigaction previous_action;

static void on_bus_error(int number, siginfo_t *info, void *)
{
    int saved_errno = errno;
    for (struct memory_map *mapping = newest; mapping; mapping = mapping->older) {
        char *data = mapping->data;
        if (!data || (uintptr_t)info->si_addr - (uintptr_t)data >= mapping->size)
            continue;
        mapping->has_faulted = true;
        if (mmap(data, mapping->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED)
            break;
        errno = saved_errno;
        return;
    }
    /* Not ours: the access is repeated, and meets whoever was here before. */
    sigaction(number, &previous_action, nullptr);
}

static struct memory_map *unused_mapping(void)
{
    for (struct memory_map *mapping = newest; mapping; mapping = mapping->older)
        if (!mapping->data)
            return mapping;
    struct memory_map *mapping = allocate(1, sizeof *mapping);
    if (!mapping)
        return nullptr;
    if (!newest)
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
                  &previous_action);
    mapping->older = newest;
    newest = mapping;
    return mapping;
}

int memory_map_open(int descriptor, uint64_t offset, size_t size, struct memory_map **out)
{
    size = MAX(size, 1);
    char *data = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, (off_t)offset);
    if (data == MAP_FAILED)
        return fail_errno("cannot map the source");
    pthread_mutex_lock(&lock);
    struct memory_map *mapping = unused_mapping();
    if (mapping) {
        mapping->has_faulted = false;
        mapping->size = size;
        mapping->data = data;
    }
    pthread_mutex_unlock(&lock);
    if (!mapping)
        munmap(data, size);
    *out = mapping;
    return mapping ? 0 : -ENOMEM;
}

void memory_map_close(struct memory_map *mapping)
{
    if (!mapping)
        return;
    size_t size = mapping->size;
    munmap(atomic_exchange(&mapping->data, nullptr), size);
}

const char *memory_map_data(const struct memory_map *mapping)
{
    return mapping->data;
}

bool memory_map_has_faulted(const struct memory_map *mapping)
{
    return mapping->has_faulted;
}
