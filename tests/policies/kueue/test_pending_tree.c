/* Compares a PendingTree of several levels with an array of the same heaps, under random
 * operations. */
#include "policies/kueue/scheduler/queue/pending_tree.h"
#include "tests/support/sim_fixture.h"

constexpr int HEAP_COUNT = 2500;

typedef struct {
    PendingTree tree;
    WorkloadHeap heaps[HEAP_COUNT]; /* in queue order */
    bool is_in_tree[HEAP_COUNT], is_active[HEAP_COUNT];
    GRand *rng;
} PendingTreeFixture;

static bool is_within_max_gpus(void *max_gpus, const MinRequests *requests, const WorkloadHeap *)
{
    return requests->amounts[KUEUE_GPU] <= *(int64_t *)max_gpus;
}

static void assert_tree_matches_array(PendingTreeFixture *fixture)
{
    int64_t max_gpus = g_rand_int_range(fixture->rng, 0, 8);
    int32_t active_count = 0, expected_index = NONE;
    const WorkloadHeap *expected_first_heap = nullptr;
    for (int32_t i = 0; i < HEAP_COUNT; i++) {
        if (!fixture->is_active[i])
            continue;
        expected_first_heap = expected_first_heap ? expected_first_heap : &fixture->heaps[i];
        if (expected_index == NONE &&
            is_within_max_gpus(&max_gpus, &fixture->heaps[i].requests, nullptr))
            expected_index = active_count;
        active_count++;
    }
    assert_int_equal(fixture->tree.active_count, active_count);
    assert_ptr_equal(pending_tree_get_first_active_heap(&fixture->tree), expected_first_heap);
    assert_int_equal(pending_tree_find_active_index(&fixture->tree, is_within_max_gpus, &max_gpus),
                     expected_index);
}

static void set_membership(PendingTreeFixture *fixture, int32_t heap_index, bool is_in_tree)
{
    WorkloadHeap *heap = &fixture->heaps[heap_index];
    if (fixture->is_in_tree[heap_index] == is_in_tree)
        return;
    if (!is_in_tree)
        assert_int_equal(pending_tree_remove(&fixture->tree, heap), fixture->is_active[heap_index]);
    fixture->is_in_tree[heap_index] = is_in_tree;
    fixture->is_active[heap_index] = is_in_tree && g_rand_boolean(fixture->rng);
    if (is_in_tree)
        pending_tree_insert(&fixture->tree, heap, fixture->is_active[heap_index]);
}

static void deactivate_prefix(PendingTreeFixture *fixture, int32_t heap_count)
{
    pending_tree_deactivate_prefix(&fixture->tree, heap_count);
    for (int32_t i = 0; i < HEAP_COUNT && heap_count > 0; i++) {
        heap_count -= fixture->is_active[i];
        fixture->is_active[i] = false;
    }
}

static void apply_random_operation(PendingTreeFixture *fixture, bool is_growing)
{
    int32_t heap_index = g_rand_int_range(fixture->rng, 0, HEAP_COUNT);
    int32_t random_percent = g_rand_int_range(fixture->rng, 0, 100);
    if (fixture->is_in_tree[heap_index])
        assert_int_equal(pending_tree_is_active(&fixture->tree, &fixture->heaps[heap_index]),
                         fixture->is_active[heap_index]);
    if (random_percent < 3) {
        pending_tree_set_all_active(&fixture->tree, random_percent > 0);
        for (int32_t i = 0; i < HEAP_COUNT; i++)
            fixture->is_active[i] = random_percent > 0 && fixture->is_in_tree[i];
    } else if (random_percent < 6) {
        deactivate_prefix(fixture, heap_index / 4);
    } else if (random_percent < 15 && fixture->is_in_tree[heap_index]) {
        pending_tree_deactivate(&fixture->tree, &fixture->heaps[heap_index]);
        fixture->is_active[heap_index] = false;
    } else {
        set_membership(fixture, heap_index, is_growing == (random_percent < 95));
    }
}

static void test_pending_tree_matches_array_while_growing_and_shrinking(void **)
{
    g_autofree PendingTreeFixture *fixture = g_new0(PendingTreeFixture, 1);
    fixture->rng = g_rand_new_with_seed(1);
    for (int32_t i = 0; i < HEAP_COUNT; i++) {
        fixture->heaps[i] = (WorkloadHeap){.requests.priority = 10 - i / 100, .first_job = i % 100};
        fixture->heaps[i].requests.amounts[KUEUE_GPU] = g_rand_int_range(fixture->rng, 1, 500);
    }
    for (int32_t step_index = 0; step_index < 6 * HEAP_COUNT; step_index++) {
        apply_random_operation(fixture, step_index < 3 * HEAP_COUNT);
        if (step_index % 3 == 0)
            assert_tree_matches_array(fixture);
    }
    assert_int_equal(fixture->tree.height, 2);
    for (int32_t i = 0; i < HEAP_COUNT; i++) {
        set_membership(fixture, i * 7 % HEAP_COUNT, false);
        assert_tree_matches_array(fixture);
    }
    assert_int_equal(fixture->tree.height, 0);
    pending_tree_clear(&fixture->tree);
    g_rand_free(fixture->rng);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pending_tree_matches_array_while_growing_and_shrinking)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
