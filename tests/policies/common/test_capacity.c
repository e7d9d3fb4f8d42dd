/* Compares Capacity with a linear scan of the nodes, on seeded random operations. */
#include "policies/common/capacity.h"
#include "tests/support/sim_fixture.h"

constexpr int NODE_COUNT = 70;
constexpr int STEP_COUNT = 3000;

/* Adds `chunk` to `allocated_resources` on the feasible node with the fewest free GPUs. Returns
 * false if no node is feasible. */
static bool allocate_best_fit(const Resources *free_resources, Resources *allocated_resources,
                              Resources chunk, bool may_share_nodes)
{
    int32_t best_node = NONE, min_gpus = INT32_MAX;
    for (int32_t node = 0; node < NODE_COUNT; node++) {
        Resources remaining_resources =
            resources_add(free_resources[node], allocated_resources[node], -1);
        if (resources_cover(remaining_resources, chunk) &&
            (may_share_nodes || !allocated_resources[node].gpus) &&
            remaining_resources.gpus < min_gpus) {
            best_node = node;
            min_gpus = remaining_resources.gpus;
        }
    }
    if (best_node != NONE)
        allocated_resources[best_node] = resources_add(allocated_resources[best_node], chunk, 1);
    return best_node != NONE;
}

static void check_packing(Capacity *capacity, const PlacementRequest *request)
{
    Resources expected_resources[NODE_COUNT] = {};
    bool fits = true;
    for (int32_t i = 0; i < request->chunk_count; i++)
        fits &= allocate_best_fit(capacity->free_resources, expected_resources, request->chunk,
                                  request->may_share_nodes);
    if (request->remainder.gpus)
        fits &= allocate_best_fit(capacity->free_resources, expected_resources, request->remainder,
                                  false);
    assert_int_equal(capacity_fits(capacity, request), fits);
    if (!fits)
        return;
    Allocation allocation = {};
    capacity_pack(capacity, request, WHOLE_ZONE, &allocation);
    for (int32_t node = 0; node < NODE_COUNT; node++)
        assert_int_equal(allocation_count_gpus_on_node(&allocation, node),
                         expected_resources[node].gpus);
    ARRAY_FREE(allocation);
}

static PlacementRequest generate_request(GRand *rng, Resources node_size)
{
    PlacementRequest request = {.chunk_count = g_rand_int_range(rng, 1, 20),
                                .locality_level = NONE,
                                .may_share_nodes = g_rand_boolean(rng)};
    request.chunk.gpus = g_rand_int_range(rng, 1, node_size.gpus + 1);
    request.chunk.millicpus = g_rand_int_range(rng, 0, node_size.millicpus / 2 + 1);
    request.remainder.gpus =
        request.may_share_nodes ? 0 : g_rand_int_range(rng, 0, request.chunk.gpus);
    request.gpus = request.chunk_count * request.chunk.gpus + request.remainder.gpus;
    return request;
}

static void test_pack_selects_best_fit_nodes(void **state)
{
    static const char *const NODE_SETTINGS[] = {"gpus_per_node: 8", "gpus_per_node: 40",
                                                "cpus_per_node: 16"};
    const SimFixture *fixture = *state;
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(NODE_SETTINGS); i++) {
        run_jobs(*state, "a 0 1 1", "cluster: {nodes: %d, %s}", NODE_COUNT, NODE_SETTINGS[i]);
        Capacity capacity;
        capacity_init(&capacity, &fixture->scenario.cluster, 0);
        Resources node_size = capacity.free_resources[0];
        for (int step_index = 0; step_index < STEP_COUNT; step_index++) {
            Resources free_resources = {.gpus = g_rand_int_range(rng, -1, node_size.gpus + 1)};
            free_resources.millicpus = g_rand_int_range(rng, 0, node_size.millicpus + 1);
            capacity_set(&capacity, g_rand_int_range(rng, 0, NODE_COUNT), free_resources);
            PlacementRequest request = generate_request(rng, node_size);
            check_packing(&capacity, &request);
        }
        capacity_clear(&capacity);
    }
}

static void test_pack_finds_nodes_across_bitset_word_boundaries(void **state)
{
    static const int32_t FREE_NODES[] = {63, 4095, 4096, 8999};
    SimFixture *fixture = *state;
    run_jobs(fixture, "a 0 1 1", "cluster: {nodes: 9000}");
    Capacity capacity;
    capacity_init(&capacity, &fixture->scenario.cluster, 0);
    capacity_exhaust(&capacity);
    for (size_t i = 0; i < G_N_ELEMENTS(FREE_NODES); i++)
        capacity_set(&capacity, FREE_NODES[i], (Resources){.gpus = 8});
    Allocation allocation = {};
    PlacementRequest request = {
        .gpus = 32, .chunk_count = 4, .chunk = {.gpus = 8}, .locality_level = NONE};
    capacity_pack(&capacity, &request, WHOLE_ZONE, &allocation);
    for (size_t i = 0; i < G_N_ELEMENTS(FREE_NODES); i++)
        assert_int_equal(allocation.data[i].node, FREE_NODES[i]);
    ARRAY_FREE(allocation);
    capacity_clear(&capacity);
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_pack_selects_best_fit_nodes),
        SIM_TEST(test_pack_finds_nodes_across_bitset_word_boundaries),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
