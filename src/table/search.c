/* search.c: one pass over the compact copy for a batch of queries, on all cores. */
#include "table/search.h"

#include "base/threads.h"
#include "base/work.h"
#include "table/search_ranking.h"

/* A thread shows one stripe of blocks to every query while the stripe is in its cache. */
#define STRIPE_SIZE (192 * KIB)

struct search {
    struct once built;
    struct compact_copy copy;
};

struct pass {
    const struct compact_copy *copy;
    const struct kernel *kernel;
    size_t stripe_blocks;
    struct ranking *rankings;
    size_t ranking_count;
    struct probe **probes; /* of the rankings that need a scan */
    size_t probe_count;
};

int search_new(struct search **out)
{
    *out = allocate(1, sizeof **out);
    return *out ? 0 : -ENOMEM;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    compact_copy_free(&search->copy);
    free(search);
}

void search_exclude(struct search_query *query, uint64_t row)
{
    if (row != KEY_UNKNOWN && !search_is_excluded(query, row))
        query->excluded[query->excluded_count++] = row;
}

size_t search_result_count(const struct table *table, const struct search_query *query,
                           size_t wanted)
{
    uint64_t absent = keys_parts(table->parts.keys).duplicates + query->excluded_count;
    return absent < table->rows ? MIN(wanted, table->rows - absent) : 0;
}

static struct ranking *ranking_of(struct probe *probe)
{
    return CONTAINER_OF(probe, struct ranking, probe);
}

static int screen_blocks(const struct pass *pass, size_t first, size_t end,
                         struct probe *const *probes, size_t count)
{
    screen_function *screen = count == 1 ? pass->kernel->screen_one : pass->kernel->screen_group;
    struct screening screening;
    struct finds finds[PROBE_GROUP];
    for (size_t i = 0; i < count; i++)
        finds[i].count = 0;
    for (size_t block = first; block < end; block++) {
        if (!screen(compact_copy_block(pass->copy, block), pass->copy->quads, probes, &screening))
            continue;
        for (size_t i = 0; i < count; i++)
            if (screening.hits[i])
                TRY(ranking_offer(ranking_of(probes[i]), &finds[i], block, screening.hits[i],
                                  screening.bounds[i]));
    }
    for (size_t i = 0; i < count; i++)
        TRY(ranking_take(ranking_of(probes[i]), &finds[i]));
    return 0;
}

static int screen_stripe(void *context, size_t stripe)
{
    const struct pass *pass = context;
    size_t first = stripe * pass->stripe_blocks;
    size_t end = MIN(first + pass->stripe_blocks, pass->copy->block_count);
    for (size_t done = 0; done < pass->probe_count;) {
        size_t count = pass->probe_count - done >= PROBE_GROUP ? PROBE_GROUP : 1;
        TRY(work_check());
        TRY(screen_blocks(pass, first, end, pass->probes + done, count));
        done += count;
    }
    return 0;
}

static int finish_ranking(void *context, size_t index)
{
    return ranking_finish(&((struct pass *)context)->rankings[index]);
}

static int build_copy(void *context)
{
    struct table *table = context;
    return compact_copy_build(&table->search->copy, table);
}

static int run_pass(struct pass *pass, struct table *table, struct search_query *queries,
                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (queries[i].count == 0)
            continue;
        TRY(once_run(&table->search->built, build_copy, table));
        struct ranking *ranking = &pass->rankings[pass->ranking_count++];
        TRY(ranking_start(ranking, &queries[i], pass->copy, table->parts.vectors));
        if (ranking->kind == VECTOR_UNIT)
            pass->probes[pass->probe_count++] = &ranking->probe;
    }
    if (pass->probe_count > 0) {
        pass->stripe_blocks = divide_up(STRIPE_SIZE, pass->copy->block_size);
        size_t stripes = divide_up(pass->copy->block_count, pass->stripe_blocks);
        TRY(threads_for(stripes, screen_stripe, pass));
    }
    return threads_for(pass->ranking_count, finish_ranking, pass);
}

int search_run(struct table *table, struct search_query *queries, size_t count)
{
    struct pass pass = {.copy = &table->search->copy};
    TRY(kernel_choose(&pass.kernel));
    pass.rankings = allocate(count, sizeof(struct ranking));
    pass.probes = allocate(count, sizeof(struct probe *));
    int status = pass.rankings && pass.probes ? run_pass(&pass, table, queries, count) : -ENOMEM;
    for (size_t i = 0; i < pass.ranking_count; i++)
        ranking_free(&pass.rankings[i]);
    free(pass.probes);
    free(pass.rankings);
    return status;
}
