/* The built-in placement `pack` as a module, or uniformly random placement. */
#include <clustersim_module.h>

enum { STRATEGY_BEST_FIT, STRATEGY_RANDOM };

static const CsimSetting SETTINGS[] = {
    {"strategy", CSIM_CHOICE, "best-fit",
     .choices = (const char *const[]){"best-fit", "random", NULL}},
    {},
};

static int32_t choose_node(void *self, CsimRun *run, int32_t job, int32_t chunk,
                           const int32_t *nodes, int32_t node_count)
{
    (void)self, (void)job, (void)chunk;
    if (csim_setting(run, 0) == STRATEGY_RANDOM)
        return nodes[(int32_t)(csim_random(run) * node_count)];
    int32_t best_node = nodes[0], min_free_gpus = INT32_MAX;
    for (int32_t i = 0; i < node_count; i++) {
        int32_t free_gpus = csim_node(run, nodes[i], CSIM_NODE_FREE_GPUS);
        best_node = free_gpus < min_free_gpus ? nodes[i] : best_node;
        min_free_gpus = free_gpus < min_free_gpus ? free_gpus : min_free_gpus;
    }
    return best_node;
}

static int32_t compute_pool_cost(void *self, CsimRun *run, int32_t job, int32_t first_node)
{
    (void)self, (void)job;
    return csim_node(run, first_node, CSIM_NODE_FREE_GPUS);
}

CSIM_MODULE(.stage = CSIM_PLACEMENT, .settings = SETTINGS, .choose = choose_node,
            .pool_cost = compute_pool_cost);
