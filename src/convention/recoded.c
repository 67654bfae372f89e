/* recoded.c: text in the single-byte encoding that its file declares, as UTF-8. */
#include <ctype.h>
#include <fnmatch.h>
#include <iconv.h>

#include "array/value.h"
#include "convention/decoders.h"

enum {
    LONGEST_CHARACTER = 3 /* in UTF-8, of those that these encodings have */
};

struct recoding {
    const struct dtype *type; /* the base array's, which outlives us */
    char encoding[16];
};

static int recode(const struct recoding *recoding, iconv_t converter, struct span *text,
                  struct arena *arena)
{
    size_t room = LONGEST_CHARACTER * text->size + 1;
    char *start = arena_allocate(arena, room), *end = start, *rest = (char *)text->data;
    if (!start)
        return -ENOMEM;
    if (text->size && iconv(converter, &rest, &text->size, &end, &room) == (size_t)-1)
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
        return fail_errno("cannot convert from %s", recoding->encoding);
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

/* Gives iconv's name for one of Python's. False unless the two agree on every byte, as they do not
 * for Shift JIS, or where iconv composes accents. */
static bool name_encoding(struct span declared, struct recoding *out)
{
    static const char *const agreed[] = {"latin[1-9]", "iso8859[1-9]", "iso88591[013-6]",
                                         "cp125[0-467]", "koi8[ru]"};
    size_t size = 0;
    for (size_t i = 0; i < declared.size && size + 1 < sizeof out->encoding; i++) {
        if (isalnum((unsigned char)declared.data[i]))
            out->encoding[size++] = (char)tolower((unsigned char)declared.data[i]);
        if (span_is((struct span){out->encoding, size}, "windows"))
            size = (size_t)(stpcpy(out->encoding, "cp") - out->encoding);
    }
    out->encoding[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(agreed); i++)
        if (fnmatch(agreed[i], out->encoding, 0) == 0)
            return true;
    return false;
}

int recoded_array(struct array *base, struct span encoding, struct array **out)
{
    struct recoding wanted = {.type = base->type};
    if (!dtype_is_text(base->type) || !name_encoding(encoding, &wanted))
        return 0;
    struct recoding *recoding = allocate(1, sizeof *recoding);
    if (!recoding)
        return -ENOMEM;
    *recoding = wanted;
    TRY(array_convert(base, dtype_string(), (struct conversion){recoded_convert, free, recoding},
                      out));
    return 1;
}
