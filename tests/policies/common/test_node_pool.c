/* Tests of NodePool, and of warm-start placement in it. */
#include "policies/common/warm_start.h"
#include "tests/support/sim_fixture.h"

/* Creates two zones, with nodes 0 and 1 and nodes 2 and 3, and the requests of a 4-GPU job. */
static void init_pool(SimFixture *fixture, NodePool *pool, ZoneRequests *requests)
{
    run_jobs(fixture, "a 0 1 4", "cluster: {pools: {first: {nodes: 2}, second: {nodes: 2}}}");
    node_pool_init(pool, &fixture->scenario.cluster);
    zone_requests_build(requests, &fixture->scenario, &fixture->scenario.trace.jobs.data[0]);
    assert_int_equal(requests->count, 2);
}

static void allocate_gpus(NodePool *pool, int32_t node, int32_t gpus)
{
    node_pool_add_free(pool, node, (Resources){.gpus = gpus}, -1);
}

static void test_down_node_has_no_free_gpus_after_release(void **state)
{
    NodePool pool;
    g_auto(ZoneRequests) requests = {};
    init_pool(*state, &pool, &requests);
    allocate_gpus(&pool, 3, 5);
    node_pool_set_node_up(&pool, 3, false);
    allocate_gpus(&pool, 3, -5);
    assert_int_equal(pool.zones[1].free_gpus, 8);
    assert_int_equal(pool.in_service_gpus, 24);
    node_pool_set_node_up(&pool, 3, true);
    assert_int_equal(node_pool_get_free(&pool, 3).gpus, 8);
    assert_int_equal(pool.in_service_gpus, 32);
    node_pool_clear(&pool);
}

static void test_best_fit_selects_zone_of_node_with_fewest_free_gpus(void **state)
{
    NodePool pool;
    g_auto(ZoneRequests) requests = {};
    init_pool(*state, &pool, &requests);
    allocate_gpus(&pool, 3, 3);
    assert_ptr_equal(node_pool_find_first_fit(&pool, &requests), &requests.data[0]);
    Allocation allocation = {};
    assert_int_equal(node_pool_pack_best_fit(&pool, &requests, PREFER_LOWEST_ZONE, &allocation), 1);
    assert_int_equal(allocation_count_gpus_on_node(&allocation, 1), 4);
    node_pool_map_to_cluster(&pool, 1, &allocation, &allocation);
    assert_int_equal(allocation_count_gpus_on_node(&allocation, 3), 4);
    ARRAY_FREE(allocation);
    node_pool_clear(&pool);
}

static void test_warm_start_scatters_only_if_no_zone_fits(void **state)
{
    NodePool pool;
    g_auto(ZoneRequests) requests = {};
    g_auto(ZoneRequests) feasible_requests = {};
    init_pool(*state, &pool, &requests);
    allocate_gpus(&pool, 0, 6);
    allocate_gpus(&pool, 1, 6);
    allocate_gpus(&pool, 2, 8);
    assert_true(
        warm_start_find_feasible(&pool, &requests, WARM_START_PACK_OR_SCATTER, &feasible_requests));
    assert_int_equal(feasible_requests.count, 1);
    assert_int_equal(feasible_requests.data[0].zone, 1);

    allocate_gpus(&pool, 3, 8);
    assert_false(
        warm_start_find_feasible(&pool, &requests, WARM_START_PACK_ONLY, &feasible_requests));
    assert_true(
        warm_start_find_feasible(&pool, &requests, WARM_START_PACK_OR_SCATTER, &feasible_requests));
    assert_int_equal(feasible_requests.data[0].zone, 0);
    assert_int_equal(feasible_requests.data[0].placement.chunk_count, 4);

    allocate_gpus(&pool, 0, 1);
    assert_false(
        warm_start_find_feasible(&pool, &requests, WARM_START_PACK_OR_SCATTER, &feasible_requests));
    node_pool_clear(&pool);
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_down_node_has_no_free_gpus_after_release),
        SIM_TEST(test_best_fit_selects_zone_of_node_with_fewest_free_gpus),
        SIM_TEST(test_warm_start_scatters_only_if_no_zone_fits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
