#include "view/content_readers.h"

#include "base/tally.h"
#include "base/threads.h"
#include "base/work.h"
#include "view/content_sequence.h"

#define FIRST_LEAD_EACH_THREAD (2 * MIB)
#define LEAD_EACH_THREAD (8 * MIB)
#define LARGE_PIECE (2 * MIB)
#define STREAMING_REQUEST (64 * KIB)
#define NO_PIECE UINT64_MAX

enum {
    MOST_READERS = 32
};

struct reader {
    struct readers *readers;
    struct sequence sequence;
    uint64_t last_seen;
    /* Pieces are halved each time that one is evicted under the reader, until they fit. */
    uint64_t blocks_each_piece;
    uint64_t piece; /* at the front of the sequence */
    uint64_t damaged_piece;
    uint64_t passed; /* pieces behind `piece` that have not been dropped */
    bool has_had_piece;
    bool is_streaming; /* its requests are as large as the kernel's read-ahead makes them */
    bool has_had_lead, has_outrun_feeder;
    uint64_t requested;          /* pieces beyond `piece` that have been queued */
    _Atomic uint64_t unfinished; /* prefetches, of this sequence or of the one it replaced */
};

struct readers {
    pthread_mutex_t lock;
    struct content *content;
    const struct body *body;
    uint64_t cache_owner;
    uint64_t clock;
    struct reader all[MOST_READERS];
};

struct piece {
    struct readers *readers;
    uint64_t blocks, index;
};

int readers_new(struct content *content, const struct body *body, struct readers **out)
{
    struct readers *readers = allocate(1, sizeof *readers);
    if (!readers)
        return -ENOMEM;
    pthread_mutex_init(&readers->lock, nullptr);
    readers->content = content;
    readers->body = body;
    readers->cache_owner = cache_new_owner();
    *out = readers;
    return 0;
}

void readers_free(struct readers *readers)
{
    free(readers);
}

static struct reader *find_reader(struct readers *readers, uint64_t offset, size_t size)
{
    struct reader *oldest = readers->all;
    for (struct reader *reader = readers->all; reader < readers->all + MOST_READERS; reader++) {
        if (sequence_is_continued_by(&reader->sequence, offset, size))
            return reader;
        if (reader->last_seen < oldest->last_seen)
            oldest = reader;
    }
    /* Member by member: a thread may still be using the one that is replaced. */
    if (!oldest->readers)
        oldest->readers = readers;
    oldest->sequence = (struct sequence){};
    oldest->blocks_each_piece = readers->body->blocks_each_piece;
    oldest->piece = oldest->damaged_piece = NO_PIECE;
    oldest->has_had_lead = oldest->has_outrun_feeder = false;
    return oldest;
}

/* True where one request decodes so much that its whole piece costs little more. */
static bool is_worth_a_piece(const struct body *body, uint64_t offset, size_t size)
{
    uint64_t piece_size = body->pace.piece * body->pace.weight;
    if (piece_size <= LARGE_PIECE)
        return false;
    uint64_t end = body_block_at(body, offset + size - 1) + 1;
    uint64_t cost = body_cost(body, body_block_at(body, offset), end);
    return cost > cache_limit() / 4 * 3 || (cost >= piece_size && !body->encoder->ops->encode);
}

struct reader *readers_note(struct readers *readers, uint64_t offset, size_t size)
{
    const struct body *body = readers->body;
    pthread_mutex_lock(&readers->lock);
    struct reader *reader = find_reader(readers, offset, size);
    bool ran_backwards = sequence_runs_backwards(&reader->sequence);
    sequence_add(&reader->sequence, offset, size);
    if (sequence_runs_backwards(&reader->sequence) != ran_backwards)
        reader->piece = NO_PIECE;
    reader->last_seen = ++readers->clock;
    reader->is_streaming = size >= STREAMING_REQUEST;
    bool is_sequence = sequence_is_established(&reader->sequence) &&
                       reader->sequence.bytes >= body->pace.piece * body->pace.weight / 64;
    pthread_mutex_unlock(&readers->lock);
    return is_sequence || is_worth_a_piece(body, offset, size) ? reader : nullptr;
}

static struct cache_key key_of(struct piece piece)
{
    return (struct cache_key){piece.readers->cache_owner, piece.blocks, piece.index};
}

static uint64_t end_of(struct piece piece)
{
    return MIN((piece.index + 1) * piece.blocks, piece.readers->body->block_count);
}

static uint64_t start_of(struct piece piece)
{
    return body_offset_of(piece.readers->body, piece.index * piece.blocks);
}

static size_t size_of(struct piece piece)
{
    return body_offset_of(piece.readers->body, end_of(piece)) - start_of(piece);
}

static int render(void *context, void *data)
{
    const struct piece *piece = context;
    return body_render(piece->readers->body, piece->index * piece->blocks, end_of(*piece), data);
}

static struct piece piece_at(const struct reader *reader, uint64_t offset)
{
    uint64_t block = body_block_at(reader->readers->body, offset);
    return (struct piece){reader->readers, reader->blocks_each_piece,
                          block / reader->blocks_each_piece};
}

/* How many pieces `index` is ahead of the reader. It wraps around for one behind. */
static uint64_t lead_of(const struct reader *reader, uint64_t index)
{
    return sequence_runs_backwards(&reader->sequence) ? reader->piece - index
                                                      : index - reader->piece;
}

/* The inverse of lead_of. */
static struct piece piece_ahead(const struct reader *reader, uint64_t lead)
{
    uint64_t index = reader->piece + (sequence_runs_backwards(&reader->sequence) ? -lead : lead);
    return (struct piece){reader->readers, reader->blocks_each_piece, index};
}

struct prefetch {
    struct piece piece;
    struct reader *reader;
    struct work work;
};

static void prefetch_run(void *context)
{
    struct prefetch *prefetch = context;
    struct piece piece = prefetch->piece;
    struct reader *reader = prefetch->reader;
    pthread_mutex_lock(&piece.readers->lock);
    bool is_wanted = reader->blocks_each_piece == piece.blocks && reader->piece != NO_PIECE &&
                     lead_of(reader, piece.index) <= reader->requested;
    pthread_mutex_unlock(&piece.readers->lock);

    work_bind(&prefetch->work);
    struct cache_entry *entry =
        is_wanted ? cache_claim_ahead(key_of(piece), size_of(piece)) : nullptr;
    if (entry) {
        /* The reader meets a failure again, and reports it. */
        cache_settle(entry, render(&piece, entry->data) == 0);
        cache_release(entry);
    }
    work_bind(nullptr);
    reader->unfinished--;
    tally_unref(prefetch->work.tally);
    content_unref(piece.readers->content);
    free(prefetch);
}

static bool prefetch_start(struct reader *reader, struct piece piece)
{
    struct prefetch *prefetch = allocate(1, sizeof *prefetch);
    if (!prefetch)
        return false;
    prefetch->piece = piece;
    prefetch->reader = reader;
    prefetch->work.tally = work_current() ? tally_ref(work_current()->tally) : nullptr;
    /* A large array may be made of many small ones, each of which would keep its chunks. */
    const struct array *array = piece.readers->body->encoder->array;
    prefetch->work.is_one_pass = array->count * array->type->size > cache_small_size();
    content_ref(piece.readers->content);
    reader->unfinished++;
    /* A reader that waits for each small answer leaves its core free, and wants ours. */
    bool is_fed = reader->is_streaming && !reader->has_outrun_feeder;
    if ((is_fed ? threads_feed : threads_submit)(prefetch_run, prefetch))
        return true;
    reader->unfinished--;
    content_unref(piece.readers->content);
    tally_unref(prefetch->work.tally);
    free(prefetch);
    return false;
}

static uint64_t pieces_wanted(const struct reader *reader)
{
    const struct body *body = reader->readers->body;
    struct piece current = piece_ahead(reader, 0);
    size_t size = MAX(size_of(current), 1);
    /* Enough to keep every core busy while the scheduler leaves the reader waiting for one. To gain
     * it all at once would take the reader's own core. */
    uint64_t lead = MIN(FIRST_LEAD_EACH_THREAD * threads_count() + reader->sequence.bytes / 16,
                        LEAD_EACH_THREAD * threads_count());
    uint64_t wanted = MIN(lead, cache_limit() / 4) / size;
    /* Decoding a tile borrows up to twice its size, which must not evict the reader's own piece. */
    uint64_t affordable = (cache_limit() - MIN(cache_limit(), size)) / (size + 2 * body->pace.tile);
    wanted = MAX(wanted, MIN(body->pace.depth - 1, affordable));
    wanted = MIN(wanted, divide_up(sequence_lead(&reader->sequence), size));
    uint64_t last = (body->block_count - 1) / current.blocks;
    return MIN(wanted,
               sequence_runs_backwards(&reader->sequence) ? current.index : last - current.index);
}

static bool is_near_another_reader(const struct reader *self, struct piece piece)
{
    for (const struct reader *other = piece.readers->all; other < piece.readers->all + MOST_READERS;
         other++)
        if (other != self && other->sequence.bytes && other->piece != NO_PIECE &&
            lead_of(other, piece.index) <= other->requested &&
            piece.readers->clock - other->last_seen < 1024)
            return true;
    return false;
}

/* These two are called with the lock held. */

static void advance(struct reader *reader)
{
    uint64_t front = piece_at(reader, sequence_front(&reader->sequence)).index;
    if (reader->piece == NO_PIECE) {
        reader->requested = reader->passed = 0;
    } else {
        reader->requested -= MIN(lead_of(reader, front), reader->requested);
        reader->passed += lead_of(reader, front);
    }
    reader->has_had_piece &= reader->piece == front;
    reader->piece = front;
    for (uint64_t wanted = pieces_wanted(reader); reader->requested < wanted; reader->requested++)
        if (!prefetch_start(reader, piece_ahead(reader, reader->requested + 1)))
            break;
    reader->has_had_lead |= reader->unfinished < reader->requested / 8;
    if (reader->unfinished > reader->requested / 2) {
        /* To go back and forth between one thread and all is slower than to stay with all. */
        reader->has_outrun_feeder = reader->has_had_lead;
        threads_hurry();
    }
}

/* Finds the oldest piece that the reader has left too far behind to come back to. */
static bool take_finished(struct reader *reader, struct piece *finished)
{
    if (reader->passed == 0)
        return false;
    *finished = piece_ahead(reader, -reader->passed);
    uint64_t front = sequence_front(&reader->sequence);
    uint64_t start = start_of(*finished);
    if ((front < start ? start - front : front - start - size_of(*finished)) < SEQUENCE_WINDOW)
        return false;
    reader->passed--;
    return !is_near_another_reader(reader, *finished);
}

/* Halves the reader's pieces if `*piece` is large, and was evicted while the reader was in it. */
static void shrink_if_evicted(struct reader *reader, struct piece *piece, uint64_t offset)
{
    pthread_mutex_lock(&reader->readers->lock);
    if (reader->has_had_piece && reader->piece == piece->index && size_of(*piece) > LARGE_PIECE &&
        reader->blocks_each_piece == piece->blocks) {
        reader->blocks_each_piece = divide_up(piece->blocks, 2);
        reader->piece = reader->damaged_piece = NO_PIECE;
        *piece = piece_at(reader, offset);
    }
    pthread_mutex_unlock(&reader->readers->lock);
}

int reader_piece(struct reader *reader, uint64_t offset, struct cache_entry **out, uint64_t *start)
{
    struct readers *readers = reader->readers;
    *out = nullptr;
    pthread_mutex_lock(&readers->lock);
    advance(reader);
    struct piece piece = piece_at(reader, offset);
    struct piece finished[2]; /* more than one, to catch up with requests that span several */
    size_t finished_count = 0;
    while (finished_count < COUNT_OF(finished) && take_finished(reader, &finished[finished_count]))
        finished_count++;
    bool is_damaged = reader->damaged_piece == piece.index;
    pthread_mutex_unlock(&readers->lock);
    for (size_t i = 0; i < finished_count; i++)
        cache_forget(key_of(finished[i]));
    if (is_damaged)
        return 0;

    int status = 0;
    if (!(*out = cache_find(key_of(piece)))) {
        shrink_if_evicted(reader, &piece, offset);
        status = cache_get(key_of(piece), size_of(piece), render, &piece, out);
    }
    if (status == -EINTR)
        return status;
    *start = start_of(piece);
    pthread_mutex_lock(&readers->lock);
    reader->has_had_piece |= status == 0 && reader->piece == piece.index;
    if (status < 0)
        reader->damaged_piece = piece.index;
    pthread_mutex_unlock(&readers->lock);
    return 0;
}
