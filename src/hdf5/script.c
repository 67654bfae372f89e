/* script.c: what a reader asks of a file, written down so that it can be asked of similar ones. */
#include "hdf5/script.h"

#include <pthread.h>

enum {
    /* By the time of the next model, even one of several parallel readers has finished. */
    FILES_PER_MODEL = 8
};

static struct {
    pthread_mutex_t lock;
    _Atomic uint64_t model; /* the serial of the file whose steps are being recorded, or 0 */
    size_t entered;
    struct buffer finished;
    struct recording {
        struct buffer steps;
        size_t step_count, answer_bytes;
        uint64_t members[MAX_SCRIPT_STEPS]; /* the address of the object 1, 2... */
        size_t member_count;
    } recording;
} script = {.lock = PTHREAD_MUTEX_INITIALIZER};

void script_enter(const struct file *file)
{
    pthread_mutex_lock(&script.lock);
    if (script.entered++ % FILES_PER_MODEL == 0) {
        buffer_free(&script.finished);
        script.finished = script.recording.steps;
        script.recording = (struct recording){};
        script.model = file->serial;
    }
    pthread_mutex_unlock(&script.lock);
}

bool script_is_recording(const struct file *file)
{
    return script.model == file->serial;
}

/* These two are called with the lock held. */

/* The object's number, or -1 if the way to it is not known. */
static int find_object(uint64_t address)
{
    for (size_t i = 0; i < script.recording.member_count; i++)
        if (script.recording.members[i] == address)
            return (int)i + 1;
    return address == ROOT_ADDRESS ? 0 : -1;
}

static bool add_step(const struct file *file, uint64_t address, enum request_kind kind,
                     struct span arguments)
{
    int object = find_object(address);
    if (!script_is_recording(file) || object < 0)
        return false;
    wire_put(&script.recording.steps, (uint64_t)object);
    wire_put(&script.recording.steps, kind);
    wire_put_span(&script.recording.steps, arguments);
    if (++script.recording.step_count == MAX_SCRIPT_STEPS)
        script.model = 0;
    return true;
}

void script_note_link(const struct file *file, uint64_t group, struct span name, uint64_t member)
{
    if (!script_is_recording(file))
        return;
    pthread_mutex_lock(&script.lock);
    if (find_object(member) < 0 && add_step(file, group, REQUEST_NOTHING, name))
        script.recording.members[script.recording.member_count++] = member;
    pthread_mutex_unlock(&script.lock);
}

void script_note_call(const struct call *answered)
{
    /* The arguments of these two come from the file itself. */
    if (!script_is_recording(answered->file) || answered->kind == REQUEST_BATCH ||
        answered->kind == REQUEST_CONVERT)
        return;
    struct wire arguments = wire_of(buffer_span(&answered->arguments));
    wire_take(&arguments); /* the address */
    pthread_mutex_lock(&script.lock);
    size_t total = script.recording.answer_bytes + answered->message.size;
    if (total <= MAX_SCRIPT_ANSWERS / 2 &&
        add_step(answered->file, answered->address, answered->kind, wire_take_rest(&arguments)))
        script.recording.answer_bytes = total;
    pthread_mutex_unlock(&script.lock);
}

void script_put(struct buffer *out)
{
    pthread_mutex_lock(&script.lock);
    if (!script.finished.failed)
        buffer_append(out, script.finished.data, script.finished.size);
    pthread_mutex_unlock(&script.lock);
}

void script_forget(void)
{
    pthread_mutex_lock(&script.lock);
    script.model = 0;
    buffer_free(&script.finished);
    buffer_free(&script.recording.steps);
    pthread_mutex_unlock(&script.lock);
}
