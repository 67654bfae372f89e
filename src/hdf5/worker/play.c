/* play.c: makes the requests of a script about each of several files. */
#include "hdf5/worker/requests.h"

struct play {
    struct source *source;
    uint64_t objects[1 + MAX_SCRIPT_STEPS]; /* HADDR_UNDEF where this file has no such object */
    size_t object_count;
    struct buffer question, reply, answers;
};

static uint64_t follow(struct play *play, uint64_t group, struct span name)
{
    if (group == ROOT_ADDRESS)
        return source_root_address(play->source);
    play->question.size = 0;
    buffer_append(&play->question, name.data, name.size);
    const char *text = buffer_text(&play->question);
    return text && group != HADDR_UNDEF ? links_find(play->source, group, text) : HADDR_UNDEF;
}

/* A failure is left for the daemon to meet by itself, unless it is just a missing member. */
static int ask(struct play *play, enum request_kind kind, uint64_t address, struct span arguments)
{
    play->question.size = 0;
    wire_put(&play->question, address);
    buffer_append(&play->question, arguments.data, arguments.size);
    struct span question = buffer_span(&play->question);
    if (play->question.failed || !question.data)
        return -ENOMEM;
    int status = requests_answer(kind, play->source->serial, wire_of(question), &play->reply);
    TRY(status == -ENOENT ? buffer_status(&play->reply) : status);
    if (play->answers.size + play->reply.size > MAX_SCRIPT_ANSWERS)
        return 0;
    wire_put(&play->answers, kind);
    wire_put_span(&play->answers, question);
    wire_put_span(&play->answers, buffer_span(&play->reply));
    return 0;
}

static int take_steps(struct play *play, struct wire script)
{
    play->objects[0] = ROOT_ADDRESS;
    play->object_count = 1;
    for (int step = 0; step < MAX_SCRIPT_STEPS && wire_left(&script) > 0; step++) {
        uint64_t address = play->objects[wire_take_at_most(&script, play->object_count - 1)];
        enum request_kind kind = wire_take_at_most(&script, REQUEST_KINDS - 1);
        struct span arguments = wire_take_span(&script);
        if (kind == REQUEST_NOTHING)
            play->objects[play->object_count++] = follow(play, address, arguments);
        else if (address != HADDR_UNDEF)
            TRY(ask(play, kind, address, arguments));
    }
    return 0;
}

void play_script(const uint64_t *serials, size_t count, struct wire script, struct buffer *reply)
{
    struct play play = {};
    wire_begin_outcome(reply);
    for (size_t i = 0; i < count; i++) {
        play.answers.size = 0;
        if (sources_use(serials[i], &play.source) == 0) {
            (void)take_steps(&play, script);
            /* Now, so that the next file gets libhdf5's large blocks while they are warm. */
            source_close_file(play.source);
        }
        bool has_answers = play.answers.data && !play.answers.failed;
        wire_put_span(reply, has_answers ? buffer_span(&play.answers) : span_of(""));
    }
    buffer_free(&play.question);
    buffer_free(&play.reply);
    buffer_free(&play.answers);
}
