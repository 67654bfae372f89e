/* The thread pool and the cache, with more threads than this machine may have cores. */
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "array/cache.h"
#include "base/home_core.h"
#include "base/stats.h"
#include "base/threads.h"
#include "base/work.h"

#undef fail
#include <cmocka.h>

enum {
    THREADS = 8,
    STEPS = 500,
    WINDOW = 5
};

struct line {
    size_t slots[WINDOW];
    size_t consumed, out_of_order, failing_from;
};

static int produce(void *context, size_t index)
{
    struct line *line = context;
    if (index >= line->failing_from) {
        error_set("step %zu", index);
        return -EIO;
    }
    line->slots[index % WINDOW] = index;
    return 0;
}

static int consume(void *context, size_t index)
{
    struct line *line = context;
    line->out_of_order += line->slots[index % WINDOW] != line->consumed++;
    return 0;
}

static void a_pipeline_consumes_in_order_all_that_comes_before_its_first_failure(void **)
{
    for (size_t failing_from = 0; failing_from <= STEPS; failing_from += 2) {
        struct line line = {.failing_from = failing_from};
        int status = threads_pipeline(STEPS, WINDOW, produce, consume, &line);
        assert_int_equal(status, failing_from < STEPS ? -EIO : 0);
        assert_int_equal(line.consumed, failing_from);
        assert_int_equal(line.out_of_order, 0);
        if (status < 0)
            assert_int_equal(strtoul(error_text() + strlen("step "), nullptr, 10), failing_from);
    }
}

static int count_and_cancel(void *context, size_t index)
{
    ++*(atomic_size_t *)context;
    if (index >= 10)
        work_current()->cancelled = true;
    return 0;
}

static void cancelling_stops_every_thread_of_a_loop(void **)
{
    struct work work = {};
    atomic_size_t done = 0;
    work_bind(&work);
    assert_int_equal(threads_for(SIZE_MAX / 2, count_and_cancel, &done), -EINTR);
    work_bind(nullptr);
    assert_in_range(done, 1, 10 + THREADS);
}

struct meeting {
    atomic_uint arrived, left;
    atomic_bool is_over;
};

static void attend(void *context)
{
    struct meeting *meeting = context;
    meeting->arrived++;
    while (!meeting->is_over)
        usleep(100);
    meeting->left++;
}

/* Gives up after a minute. */
static unsigned await_count(const atomic_uint *count, unsigned wanted)
{
    for (int i = 0; i < 60000 && *count < wanted; i++)
        usleep(1000);
    return *count;
}

static void one_thread_feeds_until_the_rest_are_hurried_in(void **)
{
    static struct meeting meeting;
    for (int i = 0; i < THREADS; i++)
        assert_true(threads_feed(attend, &meeting));
    await_count(&meeting.arrived, 1);
    usleep(20000);
    unsigned at_first = meeting.arrived;
    threads_hurry();
    unsigned in_a_hurry = await_count(&meeting.arrived, THREADS);
    meeting.is_over = true;
    assert_int_equal(await_count(&meeting.left, THREADS), THREADS);
    assert_int_equal(at_first, 1);
    assert_int_equal(in_a_hurry, THREADS);
}

static void submitted_tasks_run_side_by_side(void **)
{
    static struct meeting meeting;
    for (int i = 0; i < THREADS; i++)
        assert_true(threads_submit(attend, &meeting));
    unsigned together = await_count(&meeting.arrived, THREADS);
    meeting.is_over = true;
    assert_int_equal(await_count(&meeting.left, THREADS), THREADS);
    assert_int_equal(together, THREADS);
}

static void *count_cores(void *out)
{
    cpu_set_t allowed;
    *(int *)out = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
    return nullptr;
}

static void only_one_of_two_cores_is_a_home_and_new_threads_do_not_inherit_it(void **)
{
    int cores, kept, inherited, freed;
    count_cores(&cores);
    home_core_keep(true);
    count_cores(&kept);
    pthread_t thread;
    assert_int_equal(threads_spawn(&thread, count_cores, &inherited), 0);
    pthread_join(thread, nullptr);
    home_core_keep(false);
    count_cores(&freed);
    assert_int_equal(kept, cores == 2 ? 1 : cores);
    assert_int_equal(inherited, cores);
    assert_int_equal(freed, cores);
}

struct rival {
    atomic_bool is_home, is_over;
};

static void *hog_home_core(void *context)
{
    struct rival *rival = context;
    home_core_keep(true);
    rival->is_home = true;
    while (!rival->is_over)
        continue;
    return nullptr;
}

static void giving_way_rests_once_a_rival_has_taken_a_turn(void **)
{
    struct rival rival = {};
    pthread_t thread;
    assert_int_equal(threads_spawn(&thread, hog_home_core, &rival), 0);
    home_core_keep(true);
    while (!rival.is_home)
        continue;
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    for (int i = 0; i < 1000; i++)
        home_core_give_way();
    getrusage(RUSAGE_THREAD, &after);
    rival.is_over = true;
    home_core_keep(false);
    pthread_join(thread, nullptr);
    assert_in_range(after.ru_nivcsw - before.ru_nivcsw, 0, 50);
}

struct lookups {
    uint64_t owner, keys;
    atomic_size_t fills;
};

struct filling {
    struct lookups *lookups;
    uint64_t key;
};

static int fill(void *context, void *data)
{
    const struct filling *filling = context;
    filling->lookups->fills++;
    memset(data, (int)filling->key, 128 * KIB);
    return 0;
}

static int look_up(void *context, size_t index)
{
    struct lookups *lookups = context;
    struct filling filling = {lookups, index * 7 / 3 % lookups->keys};
    struct cache_entry *entry;
    TRY(cache_get((struct cache_key){lookups->owner, 0, filling.key}, 128 * KIB, fill, &filling,
                  &entry));
    bool is_right = ((const char *)entry->data)[128 * KIB - 1] == (char)filling.key;
    cache_release(entry);
    return is_right ? 0 : -EIO;
}

static void an_entry_that_fits_is_filled_once_however_many_ask(void **)
{
    struct lookups lookups = {.owner = cache_new_owner(), .keys = 16};
    assert_int_equal(threads_for(5000, look_up, &lookups), 0);
    assert_int_equal(lookups.fills, 16);
}

static void the_cache_stays_within_its_limit(void **)
{
    struct lookups lookups = {.owner = cache_new_owner(), .keys = 100};
    assert_int_equal(threads_for(5000, look_up, &lookups), 0);
    assert_int_equal(stats_get(COUNT_CACHE_PEAK_BYTES), 4 * MIB);
    cache_clear();
    assert_int_equal(stats_get(COUNT_CACHE_BYTES), 0);
}

int main(void)
{
    threads_configure(THREADS);
    cache_configure(4 * MIB);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipeline_consumes_in_order_all_that_comes_before_its_first_failure),
        cmocka_unit_test(cancelling_stops_every_thread_of_a_loop),
        cmocka_unit_test(one_thread_feeds_until_the_rest_are_hurried_in),
        cmocka_unit_test(submitted_tasks_run_side_by_side),
        cmocka_unit_test(only_one_of_two_cores_is_a_home_and_new_threads_do_not_inherit_it),
        cmocka_unit_test(giving_way_rests_once_a_rival_has_taken_a_turn),
        cmocka_unit_test(an_entry_that_fits_is_filled_once_however_many_ask),
        cmocka_unit_test(the_cache_stays_within_its_limit),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    threads_stop();
    return failures;
}
