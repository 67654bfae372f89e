/* recoded.c: text in the encoding that its file declares, as UTF-8. */
#include <iconv.h>
#include <stdio.h>
#include <strings.h>

#include "array/value.h"
#include "convention/decoders.h"

struct recoding {
    const struct dtype *type; /* the base array's, which outlives us */
    char encoding[64];
};

static int recode(const struct recoding *recoding, iconv_t converter, struct span *text,
                  struct arena *arena)
{
    /* Room for each byte to be a character of UTF-8's longest kind. */
    size_t room = 4 * text->size + 1;
    char *start = arena_allocate(arena, room), *end = start, *rest = (char *)text->data;
    if (!start)
        return -ENOMEM;
    /* The second call puts out a character that was held back for a combining one. */
    if ((text->size && iconv(converter, &rest, &text->size, &end, &room) == (size_t)-1) ||
        iconv(converter, NULL, NULL, &end, &room) == (size_t)-1)
        return fail_broken("a text is not in %s, as the file declares", recoding->encoding);
    *text = (struct span){start, (size_t)(end - start)};
    return 0;
}

static int recoded_convert(void *context, const void *from, size_t count, void *to,
                           struct arena *arena)
{
    const struct recoding *recoding = context;
    iconv_t converter = iconv_open("UTF-8", recoding->encoding);
    if ((intptr_t)converter == -1)
        return errno == EINVAL
                   ? fail_broken("iconv does not know its encoding, %s", recoding->encoding)
                   : fail_errno("cannot convert from %s", recoding->encoding);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        struct span text =
            value_span(recoding->type, (const char *)from + i * recoding->type->size);
        status = recode(recoding, converter, &text, arena);
        memcpy((char *)to + i * sizeof text, &text, sizeof text);
    }
    iconv_close(converter);
    return status;
}

/* Python's names for what needs no conversion; the last two are netCDF4's for plain bytes. */
static bool is_unchanged(const char *encoding)
{
    static const char *const names[] = {"",      "utf-8",    "utf8",  "utf_8",
                                        "ascii", "us-ascii", "bytes", "none"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(encoding, names[i]) == 0)
            return true;
    return false;
}

int recoded_array(struct array *base, struct span encoding, struct array **out)
{
    struct recoding wanted = {.type = base->type};
    (void)snprintf(wanted.encoding, sizeof wanted.encoding, "%.*s", SPAN_ARGS(encoding));
    if (!dtype_is_text(base->type) || is_unchanged(wanted.encoding))
        return 0;
    /* Python's usual spelling is not among iconv's. */
    if (strcasecmp(wanted.encoding, "latin-1") == 0 || strcasecmp(wanted.encoding, "latin_1") == 0)
        (void)snprintf(wanted.encoding, sizeof wanted.encoding, "latin1");
    struct recoding *recoding = allocate(1, sizeof *recoding);
    if (!recoding)
        return -ENOMEM;
    *recoding = wanted;
    TRY(array_convert(base, dtype_string(), (struct conversion){recoded_convert, free, recoding},
                      out));
    return 1;
}
