/* contrast.c: exact percentiles in one pass, keeping only the outermost values. */
#include "view/contrast.h"

#include <math.h>

#include "array/scan.h"
#include "array/value.h"
#include "base/clock.h"
#include "base/vector.h"
#include "base/work.h"

enum {
    BATCH = 1024
};

/* Holds the `kept` least values offered, and up to as many others. */
struct tail {
    double *values;
    size_t count, kept;
    double bound; /* nothing from here up can be among them */
};

/* Moves the value of this rank to its sorted place, with none greater before it, and returns it. */
static double select_rank(double *values, size_t count, size_t rank)
{
    /* Pivots that a file cannot foresee, or it could make this quadratic. */
    uint64_t random = (uint64_t)clock_now();
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        random = random * 6364136223846793005U + 1;
        double pivot = values[low + (random >> 32) % (size_t)(high - low + 1)];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < (ptrdiff_t)rank ? left : low;
        high = (ptrdiff_t)rank < left ? right : high;
    }
    return values[rank];
}

static void tail_offer(struct tail *tail, double value)
{
    if (value >= tail->bound)
        return;
    tail->values[tail->count++] = value;
    if (tail->count == 2 * tail->kept) {
        tail->bound = select_rank(tail->values, tail->count, tail->kept - 1);
        tail->count = tail->kept;
    }
}

/* The 0th or the 1st percentile of the `seen` values, at least one, that were offered. */
static double tail_percentile(struct tail *tail, uint64_t seen, unsigned percent)
{
    uint64_t hundredths = (seen - 1) * percent;
    double below = select_rank(tail->values, tail->count, hundredths / 100);
    if (hundredths % 100 == 0)
        return below;
    double above = select_rank(tail->values, tail->count, hundredths / 100 + 1);
    double share = (double)(hundredths % 100) / 100;
    return above == below ? below : below * (1 - share) + above * share;
}

struct survey {
    const struct dtype *type;
    struct tail low, high; /* `high` holds the values negated */
    uint64_t finite;
};

static void survey_value(struct survey *survey, double value)
{
    survey->finite++;
    tail_offer(&survey->low, value);
    tail_offer(&survey->high, -value);
}

static struct contrast survey_range(struct survey *survey, unsigned percent)
{
    return (struct contrast){tail_percentile(&survey->low, survey->finite, percent),
                             -tail_percentile(&survey->high, survey->finite, percent)};
}

static int survey_run(void *context, const void *elements, uint64_t, size_t count)
{
    struct survey *survey = context;
    for (size_t done = 0; done < count; done += BATCH) {
        TRY(work_check());
        double values[BATCH];
        size_t taken = MIN(count - done, BATCH);
        values_to_double(survey->type, (const char *)elements + done * survey->type->size, taken,
                         values);
        for (size_t i = 0; i < taken; i++)
            if (isfinite(values[i]))
                survey_value(survey, values[i]);
    }
    return 0;
}

static int survey_array(struct survey *survey, struct array *array, struct contrast *out)
{
    struct pace pace;
    TRY(scan_pace(array, 0, &pace));
    for (uint64_t first = 0; first < array->count; first += pace.piece)
        TRY(scan_run(array, first, MIN(pace.piece, array->count - first), survey_run, survey));
    *out = (struct contrast){0, 0};
    if (survey->finite == 0)
        return 0;
    *out = survey_range(survey, 1);
    if (out->white <= out->black)
        *out = survey_range(survey, 0);
    return 0;
}

int contrast_find(struct array *array, struct contrast *out)
{
    size_t kept = array->count / 100 + 2;
    double *values = allocate_uninitialised(4 * kept, sizeof *values);
    if (!values)
        return -ENOMEM;
    struct survey survey = {.type = array->type,
                            .low = {values, 0, kept, INFINITY},
                            .high = {values + 2 * kept, 0, kept, INFINITY}};
    int status = survey_array(&survey, array, out);
    free(values);
    return status;
}

VECTORISED void contrast_apply(struct contrast contrast, const struct dtype *type,
                               const char *elements, size_t count, uint8_t *levels)
{
    /* Halved, since the whole range may be more than a double holds. */
    double black = contrast.black / 2, range = contrast.white / 2 - black;
    for (size_t done = 0; done < count; done += BATCH) {
        double values[BATCH];
        size_t taken = MIN(count - done, BATCH);
        values_to_double(type, elements + done * type->size, taken, values);
        for (size_t i = 0; i < taken; i++) {
            double share = (values[i] / 2 - black) / range;
            double level = share * UINT8_MAX + 0.5;
            values[i] = level > 0 ? level : 0;
        }
        for (size_t i = 0; i < taken; i++)
            values[i] = MIN(values[i], UINT8_MAX);
        for (size_t i = 0; i < taken; i++)
            levels[done + i] = (uint8_t)values[i];
    }
}
