/* Tests AllocationIndex on seeded random operations. */
#include "policies/staged/state/allocation_index.h"
#include "tests/support/sim_fixture.h"

constexpr int ALLOCATION_COUNT = 500;
constexpr int STEP_COUNT = 12000;

/* Iterates in both directions from `key`, checks the order, and returns the number of entries. */
static int32_t check_order_around(const AllocationIndex *index, IndexKey key)
{
    IndexCursor forward_cursor = allocation_index_seek(index, key),
                backward_cursor = forward_cursor;
    int32_t entry_count = 0;
    const JobAllocation *allocation;
    for (IndexKey previous_key = key;
         (allocation = index_entry_get_allocation(index_cursor_next(&forward_cursor)));
         entry_count++) {
        assert_false(index_key_less(make_end_time_key(allocation), previous_key));
        previous_key = make_end_time_key(allocation);
    }
    for (IndexKey next_key = key;
         (allocation = index_entry_get_allocation(index_cursor_previous(&backward_cursor)));
         entry_count++) {
        assert_true(allocation->end_time &&
                    index_key_less(make_end_time_key(allocation), next_key));
        next_key = make_end_time_key(allocation);
    }
    return entry_count;
}

/* The index grows during the first half of the steps, and shrinks during the second. */
static void test_index_stays_sorted(void **)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    /* An `end_time` of 0 marks an allocation that is not in the index. */
    g_autofree JobAllocation *allocations = g_new0(JobAllocation, ALLOCATION_COUNT);
    AllocationIndex index = {};
    int32_t expected_count = 0;
    for (int step_index = 0; step_index < STEP_COUNT; step_index++) {
        JobAllocation *allocation = &allocations[g_rand_int_range(rng, 0, ALLOCATION_COUNT)];
        if (allocation->end_time) {
            allocation_index_remove(&index, make_end_time_key(allocation));
            allocation->end_time = 0;
            expected_count--;
        } else if (step_index < STEP_COUNT / 2) {
            *allocation =
                (JobAllocation){.end_time = g_rand_int_range(rng, 1, 50), .serial = step_index};
            allocation_index_add(&index, make_end_time_key(allocation), allocation);
            expected_count++;
        }
        IndexKey key = {g_rand_int_range(rng, 1, 50), g_rand_int_range(rng, 0, STEP_COUNT / 4)};
        assert_int_equal(check_order_around(&index, key), expected_count);
    }
    allocation_index_clear(&index);
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_index_stays_sorted)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
