/* fletcher32.c: HDF5's checksum filter: two running sums of 16-bit words, after the data.
 *
 * The sums are in ones' complement, so summing byte-swapped words only swaps the sums' bytes. */
#include "codec/lanes.h"
#include "codec/stage.h"

enum {
    WORDS_PER_VECTOR = VECTOR_SIZE / 2,
    MOST_VECTORS = 256 /* after which a 32-bit lane could soon overflow */
};

struct sums {
    uint64_t words, totals;
};

static uint64_t fletcher32_fold(uint64_t sum)
{
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return sum;
}

/* Each position in a vector keeps sums of its own, which are weighted and merged at the end. */
VECTORISED static void fletcher32_add_vectors(struct sums *sums, const char *data, size_t count)
{
    lanes even = {};
    lanes odd = {};
    lanes even_totals = {};
    lanes odd_totals = {};
    for (size_t i = 0; i < count; i++) {
        lanes pairs;
        memcpy(&pairs, data + i * VECTOR_SIZE, VECTOR_SIZE);
        even += pairs & UINT16_MAX;
        odd += pairs >> 16;
        even_totals += even;
        odd_totals += odd;
    }
    sums->totals += sums->words * count * WORDS_PER_VECTOR;
    for (uint64_t lane = 0; lane < VECTOR_LANES; lane++) {
        sums->words += (uint64_t)even[lane] + odd[lane];
        sums->totals += ((uint64_t)even_totals[lane] + odd_totals[lane]) * WORDS_PER_VECTOR -
                        2 * lane * even[lane] - (2 * lane + 1) * odd[lane];
    }
    *sums = (struct sums){fletcher32_fold(sums->words), fletcher32_fold(sums->totals)};
}

/* Of little-endian words; an odd last byte is followed by zero. */
static struct sums fletcher32_sum(struct span data)
{
    struct sums sums = {};
    size_t done = 0;
    while (data.size - done >= VECTOR_SIZE) {
        size_t count = MIN((data.size - done) / VECTOR_SIZE, MOST_VECTORS);
        fletcher32_add_vectors(&sums, data.data + done, count);
        done += count * VECTOR_SIZE;
    }
    for (; done < data.size; done += 2) {
        uint16_t word = 0;
        memcpy(&word, data.data + done, MIN(sizeof word, data.size - done));
        sums.words += word;
        sums.totals += sums.words;
    }
    return (struct sums){fletcher32_fold(sums.words), fletcher32_fold(sums.totals)};
}

int codec_check_fletcher32(struct span values, const char checksum[FLETCHER32_SIZE])
{
    uint16_t stored[2];
    memcpy(stored, checksum, sizeof stored);
    struct sums sums = fletcher32_sum(values);
    /* The words are big-endian, but libhdf5 also accepts what it wrote before version 1.6.3. */
    if ((__builtin_bswap16(stored[0]) == sums.words &&
         __builtin_bswap16(stored[1]) == sums.totals) ||
        (stored[0] == sums.words && stored[1] == sums.totals))
        return 0;
    return fail(EIO, "the checksum does not match");
}

int fletcher32_verify(struct span *data)
{
    if (data->size < FLETCHER32_SIZE)
        return stage_damaged();
    data->size -= FLETCHER32_SIZE;
    return codec_check_fletcher32(*data, data->data + data->size);
}
