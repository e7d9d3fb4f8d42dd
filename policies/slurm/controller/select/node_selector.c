#include "policies/slurm/controller/select/node_selector.h"

#include "policies/slurm/controller/select/eval_nodes_block.h"
#include "policies/slurm/controller/select/eval_nodes_consec.h"
#include "policies/slurm/controller/select/eval_nodes_tree.h"

struct NodeSelector {
    const SlurmConfig *config;
    const SlurmNodeTable *nodes;
    ConsecRange *consec_ranges; /* scratch */
    NodeEval eval;
};

NodeSelector *node_selector_new(const SlurmConfig *config, const SlurmNodeTable *nodes)
{
    NodeSelector *self = g_new(NodeSelector, 1);
    *self = (NodeSelector){config, nodes, .consec_ranges = g_new(ConsecRange, nodes->node_count)};
    eval_nodes_init(&self->eval, config);
    return self;
}

void node_selector_free(NodeSelector *self)
{
    eval_nodes_clear(&self->eval);
    g_free(self->consec_ranges);
    g_free(self);
}

static bool is_less_loaded(const SlurmNodeRecord *left, const SlurmNodeRecord *right)
{
    return (int64_t)left->idle_resources.cpus * right->capacity.cpus >
           (int64_t)right->idle_resources.cpus * left->capacity.cpus;
}

/* LLN: repeatedly selects the first candidate with the greatest fraction of idle CPUs. */
static void eval_nodes_lln(NodeEval *eval, const SlurmNodeRecord *records)
{
    while (eval_nodes_count_remaining_nodes(eval) > 0) {
        int32_t best_node = NONE;
        FOR_EACH_BIT (node, eval->candidate_bitmap)
            if (best_node == NONE || is_less_loaded(&records[node], &records[best_node]))
                best_node = node;
        eval_nodes_select_node(eval, best_node);
    }
}

bool node_selector_test_job(NodeSelector *self, SelectRequest request,
                            const Bitstring *avail_bitmap)
{
    NodeEval *eval = &self->eval;
    int32_t node_count = request.details->node_count;
    bool uses_lln = self->config->partitions.data[request.details->partition].uses_lln;
    TopologyKind topology_kind = self->config->topology.kind;
    if (node_count == 1 && topology_kind == TOPOLOGY_NONE && !uses_lln &&
        eval->weight_bitmaps.count == 1) {
        int32_t node = eval_nodes_find_isolated_node(avail_bitmap);
        if (node != NONE) {
            eval->selected_nodes.data[0] = node;
            eval->selected_nodes.count = 1;
            return true;
        }
    }
    if (!bitstring_has_count(avail_bitmap, node_count))
        return false;
    eval->required_count = node_count;
    eval->selected_nodes.count = 0;
    if (topology_kind == TOPOLOGY_BLOCK)
        return eval_nodes_block(eval, avail_bitmap);
    if (topology_kind == TOPOLOGY_TREE && !uses_lln)
        return eval_nodes_tree(eval, avail_bitmap, request.max_switches);

    bitstring_copy(eval->candidate_bitmap, avail_bitmap);
    eval_nodes_select_lower_weights(eval);
    if (uses_lln)
        eval_nodes_lln(eval, self->nodes->records);
    else
        eval_nodes_consec(eval, self->consec_ranges);
    return true;
}

const IndexArray *node_selector_get_selected_nodes(const NodeSelector *self)
{
    return &self->eval.selected_nodes;
}
