/* json_scan.cc: gives each of RapidJSON's events its path. */
#include "formats/json_scan.h"

/* Parsing in place allocates nothing, and the programs link without the C++ runtime. */
#define RAPIDJSON_NEW(object) nullptr
#define RAPIDJSON_DELETE(object) (void)(object)

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

extern "C" {
#include "base/error.h"
}

namespace
{

constexpr size_t DEEPEST = 256; /* the parser recurses */

int fail_damaged(size_t offset, const char *cause)
{
    return fail(EINVAL, "its JSON is damaged at byte %zu: %s", offset, cause);
}

class handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, handler>
{
    json_visitor *visit;
    void *context;
    json_step path[DEEPEST] = {};
    size_t depth = 0;
    int status = 0;

    bool announce(json_kind kind, span text)
    {
        if (depth)
            path[depth - 1].index++;
        json_item item = {kind, text, path, depth};
        status = visit(context, &item);
        return status >= 0;
    }

    bool enter()
    {
        if (depth == DEEPEST)
            status = fail(EINVAL, "its JSON is nested too deeply");
        else if (Default())
            path[depth++] = {{}, SIZE_MAX}; /* one before the first */
        return status >= 0;
    }

    bool leave()
    {
        depth--;
        return true;
    }

  public:
    handler(json_visitor *visit, void *context) : visit(visit), context(context)
    {
    }

    int failure() const
    {
        return status;
    }

    bool Default()
    {
        return announce(JSON_KIND_OTHER, {});
    }

    bool String(const char *text, size_t size, bool)
    {
        return announce(JSON_KIND_STRING, {text, size});
    }

    bool RawNumber(const char *text, size_t size, bool)
    {
        return announce(JSON_KIND_NUMBER, {text, size});
    }

    bool Key(const char *text, size_t size, bool)
    {
        path[depth - 1].name = {text, size};
        return true;
    }

    bool StartObject()
    {
        return enter();
    }

    bool StartArray()
    {
        return enter();
    }

    bool EndObject(size_t)
    {
        return leave();
    }

    bool EndArray(size_t)
    {
        return leave();
    }
};

} // namespace

int json_scan(char *text, size_t size, json_visitor *visit, void *context)
{
    using namespace rapidjson;
    constexpr unsigned FLAGS =
        kParseInsituFlag | kParseValidateEncodingFlag | kParseNumbersAsStringsFlag;
    handler events(visit, context);
    InsituStringStream stream(text);
    ParseResult result = Reader().Parse<FLAGS>(stream, events);
    TRY(events.failure());
    if (result.IsError())
        return fail_damaged(result.Offset(), GetParseError_En(result.Code()));
    return stream.Tell() == size ? 0 : fail_damaged(stream.Tell(), "a NUL follows it");
}
