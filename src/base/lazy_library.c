#include "base/lazy_library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

static int fail_to_load(const struct lazy_library *library)
{
    int code = error_is_transient(-errno) ? errno : EIO;
    return fail(code, "it needs %s: %s", library->soname, dlerror());
}

static int load(void *context)
{
    const struct lazy_library *library = context;
    errno = 0;
    void *handle = dlopen(library->soname, RTLD_LAZY);
    if (!handle)
        return fail_to_load(library);
    for (size_t i = 0; i < library->function_count; i++) {
        void *function = dlsym(handle, library->functions[i].name);
        if (!function)
            return fail_to_load(library);
        memcpy(library->functions[i].pointer, &function, sizeof function);
    }
    return 0;
}

int lazy_library_load(struct lazy_library *library)
{
    return once_run(&library->loaded, load, library);
}
