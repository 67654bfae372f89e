/* contexts.c: decoder state that is costly to make, kept for each thread. */
#include <libdeflate.h>
#include <pthread.h>
#include <zstd.h>

#include "codec/stage.h"

struct contexts {
    struct libdeflate_decompressor *deflate;
    ZSTD_DCtx *zstd;
};

static thread_local struct contexts own;
static pthread_key_t key;
static bool has_key;

static void contexts_free(void *pointer)
{
    struct contexts *contexts = pointer;
    libdeflate_free_decompressor(contexts->deflate);
    ZSTD_freeDCtx(contexts->zstd);
    *contexts = (struct contexts){};
}

static void contexts_make_key(void)
{
    has_key = pthread_key_create(&key, contexts_free) == 0;
}

static bool contexts_free_at_thread_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, contexts_make_key);
    return has_key && pthread_setspecific(key, &own) == 0;
}

static void *contexts_checked(void *context)
{
    if (!context)
        error_set("out of memory for a decoder");
    return context;
}

struct libdeflate_decompressor *contexts_deflate(void)
{
    if (!own.deflate && contexts_free_at_thread_exit())
        own.deflate = libdeflate_alloc_decompressor();
    return contexts_checked(own.deflate);
}

ZSTD_DCtx *contexts_zstd(void)
{
    if (!own.zstd && contexts_free_at_thread_exit())
        own.zstd = ZSTD_createDCtx();
    return contexts_checked(own.zstd);
}
