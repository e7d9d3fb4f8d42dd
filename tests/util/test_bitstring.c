/* Compares Bitstring with arrays of bool, on random sets that span several chunks. */
#include "sim/util/bitstring.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

constexpr int BIT_COUNT = 2500;

static Bitstring *generate_bitstring(GRand *rng, bool bits[BIT_COUNT])
{
    Bitstring *bitstring = bitstring_new(BIT_COUNT);
    int32_t sparsity = 1 << g_rand_int_range(rng, 0, 11);
    for (int32_t index = 0; index < BIT_COUNT; index++) {
        bits[index] = g_rand_int_range(rng, 0, sparsity) == 0;
        bitstring_assign_bit(bitstring, index, bits[index]);
    }
    return bitstring;
}

static void test_set_operations_match_bool_arrays(void **)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autoptr(Bitstring) intersection = bitstring_new(BIT_COUNT);
    g_autoptr(Bitstring) set_union = bitstring_new(BIT_COUNT);
    g_autoptr(Bitstring) difference = bitstring_new(BIT_COUNT);
    for (int iteration = 0; iteration < 200; iteration++) {
        bool a_bits[BIT_COUNT], b_bits[BIT_COUNT];
        g_autoptr(Bitstring) a = generate_bitstring(rng, a_bits);
        g_autoptr(Bitstring) b = generate_bitstring(rng, b_bits);
        bitstring_and(intersection, a, b);
        bitstring_or(set_union, a, b);
        bitstring_copy(difference, a);
        bitstring_and_not(difference, difference, b);
        BitIterator iterator = bitstring_iterate(intersection);
        int32_t overlap_count = 0;
        for (int32_t index = 0; index < BIT_COUNT; index++) {
            assert_int_equal(bitstring_test_bit(set_union, index), a_bits[index] || b_bits[index]);
            assert_int_equal(bitstring_test_bit(difference, index),
                             a_bits[index] && !b_bits[index]);
            if (a_bits[index] && b_bits[index]) {
                assert_int_equal(bit_iterator_get_next_bit(&iterator), index);
                overlap_count++;
            }
        }
        assert_int_equal(bit_iterator_get_next_bit(&iterator), NONE);
        for (int32_t max_count = 1; max_count < 2 * BIT_COUNT; max_count *= 2)
            assert_int_equal(bitstring_count_overlap(a, b, max_count),
                             MIN(overlap_count, max_count));
    }
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_set_operations_match_bool_arrays)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
