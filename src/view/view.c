/* view.c: the registry of views. */
#include "view/openers.h"

static const struct view views[] = {
    {"bin", bin_open}, {"npy", npy_open},   {"txt", txt_open}, {"csv", csv_open},
    {"tsv", tsv_open}, {"json", json_open}, {"png", png_open},
};

const struct view *view_find(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (span_is(name, views[i].name))
            return &views[i];
    return nullptr;
}

const struct view *view_at(size_t index)
{
    return index < COUNT_OF(views) ? &views[index] : nullptr;
}
