/* Runs, hyperslabs and strided copies, against index arithmetic done one element at a time. */
#include <setjmp.h>
#include <stdarg.h>

#include "array/selection.h"

#undef fail
#include <cmocka.h>

enum {
    ROUNDS = 2000,
    LARGEST_RANK = 5,
    LONGEST_AXIS = 7
};

static uint64_t below(uint64_t bound)
{
    return (uint64_t)random() % bound;
}

static uint64_t random_shape(int rank, uint64_t *shape)
{
    uint64_t count = 1;
    for (int i = 0; i < rank; i++)
        count *= shape[i] = 1 + below(rank <= 2 ? 70 : LONGEST_AXIS);
    return count;
}

/* The C-order position in the array of the selection's element `number`. */
static uint64_t position_of(const struct selection *selection, const uint64_t *shape,
                            uint64_t number)
{
    uint64_t position = 0;
    uint64_t stride = 1;
    for (int i = selection->rank - 1; i >= 0; i--) {
        struct range axis = selection->axes[i];
        position += (axis.start + number % axis.count * axis.step) * stride;
        number /= axis.count;
        stride *= shape[i];
    }
    return position;
}

static void a_run_splits_into_few_hyperslabs_that_cover_it_in_order(void **)
{
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t shape[MAX_RANK];
        int rank = (int)below(LARGEST_RANK + 1);
        uint64_t total = random_shape(rank, shape);
        uint64_t at = below(total);
        uint64_t end = at + 1 + below(total - at);
        int slabs = 0;
        for (; at < end; slabs++) {
            struct selection slab;
            uint64_t taken = selection_from_run(&slab, rank, shape, at, end - at);
            assert_int_equal(taken, selection_count(&slab));
            for (uint64_t i = 0; i < taken; i++)
                assert_int_equal(position_of(&slab, shape, i), at++);
        }
        assert_int_equal(at, end);
        assert_in_range(slabs, 1, MAX(1, 2 * rank - 1));
    }
}

static char *random_bytes(size_t size)
{
    char *bytes = allocate(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)random();
    return bytes;
}

static void a_strided_selection_is_copied_densely(void **)
{
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t shape[MAX_RANK];
        struct selection selection = {.rank = (int)below(LARGEST_RANK + 1)};
        size_t size = 1 + below(17);
        char *source = random_bytes(random_shape(selection.rank, shape) * size);
        for (int i = 0; i < selection.rank; i++) {
            uint64_t start = below(2) * below(shape[i]);
            uint64_t step = 1 + below(2) * below(3);
            uint64_t most = divide_up(shape[i] - start, step);
            selection.axes[i] = (struct range){start, most - below(2) * below(most), step};
        }
        char *copy = allocate(selection_count(&selection), size);
        selection_copy(size, source, shape, &selection, copy, nullptr, nullptr);
        for (uint64_t i = 0; i < selection_count(&selection); i++)
            assert_memory_equal(copy + i * size, source + position_of(&selection, shape, i) * size,
                                size);
        free(copy);
        free(source);
    }
}

static void reversed_strides_transpose(void **)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct box_copy box = {.rank = 1 + (int)below(LARGEST_RANK), .item_size = 1 << below(5)};
        uint64_t total = random_shape(box.rank, box.count);
        size_t from_stride = box.item_size;
        size_t to_stride = box.item_size;
        for (int i = 0, j = box.rank - 1; i < box.rank; i++, j--) {
            box.from_stride[i] = from_stride;
            box.to_stride[j] = to_stride;
            from_stride *= box.count[i];
            to_stride *= box.count[j];
        }
        char *source = random_bytes(total * box.item_size);
        char *copy = allocate(total, box.item_size);
        box_copy_run(&box, source, copy);
        for (uint64_t number = 0; number < total; number++) {
            size_t offset = 0;
            for (uint64_t i = (uint64_t)box.rank, rest = number; i-- > 0; rest /= box.count[i])
                offset += rest % box.count[i] * box.from_stride[i];
            assert_memory_equal(copy + number * box.item_size, source + offset, box.item_size);
        }
        free(copy);
        free(source);
    }
}

int main(void)
{
    srandom(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_splits_into_few_hyperslabs_that_cover_it_in_order),
        cmocka_unit_test(a_strided_selection_is_copied_densely),
        cmocka_unit_test(reversed_strides_transpose),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
