#include "policies/slurm/controller/select/eval_nodes_block.h"

typedef struct {
    int32_t bblocks_per_block, bblocks_per_llblock;
    int32_t max_llblocks;
} BlockLevel;

/* The base blocks from `first_index` up to, but excluding, `end_index`. */
typedef struct {
    int32_t first_index, end_index;
} BblockRange;

static BlockLevel get_block_level(const SlurmTopology *topology, int32_t node_count)
{
    int32_t bblock_size = topology->block_sizes.data[0];
    BlockLevel level = {.bblocks_per_block = topology->switches.count, .bblocks_per_llblock = 1};
    FOR_EACH (block_size, topology->block_sizes) {
        if (*block_size >= node_count) {
            level.bblocks_per_block = *block_size / bblock_size;
            break;
        }
        level.bblocks_per_llblock = *block_size / bblock_size;
    }
    int32_t llblock_size = level.bblocks_per_llblock * bblock_size;
    level.max_llblocks = (node_count + llblock_size - 1) / llblock_size;
    return level;
}

static BblockRange make_range(int32_t first_index, int32_t bblock_count, int32_t max_end_index)
{
    return (BblockRange){first_index, MIN(first_index + bblock_count, max_end_index)};
}

static int32_t count_nodes(const NodeEval *eval, BblockRange range)
{
    int32_t node_count = 0;
    for (int32_t bblock = range.first_index; bblock < range.end_index; bblock++)
        node_count += eval->switch_node_counts[bblock];
    return node_count;
}

static int compare_counts_descending(const void *left, const void *right)
{
    int64_t left_count = *(const int64_t *)left, right_count = *(const int64_t *)right;
    return (left_count < right_count) - (left_count > right_count);
}

/* Returns the number of available nodes in the `max_llblocks` largest llblocks of `block`. */
static int64_t count_selectable_nodes(NodeEval *eval, BblockRange block, BlockLevel level)
{
    int64_t *node_counts = eval->switch_scratch;
    int32_t llblock_count = 0;
    for (int32_t first_index = block.first_index; first_index < block.end_index;
         first_index += level.bblocks_per_llblock)
        node_counts[llblock_count++] =
            count_nodes(eval, make_range(first_index, level.bblocks_per_llblock, block.end_index));
    qsort(node_counts, llblock_count, sizeof *node_counts, compare_counts_descending);
    int64_t selectable_count = 0;
    for (int32_t i = 0; i < MIN(llblock_count, level.max_llblocks); i++)
        selectable_count += node_counts[i];
    return selectable_count;
}

/* Makes the available nodes of `block` the candidates. */
static void set_candidates(NodeEval *eval, BblockRange block, const Bitstring *avail_bitmap)
{
    Bitstring *candidate_bitmap = eval->candidate_bitmap;
    bitstring_clear_all(candidate_bitmap);
    for (int32_t bblock = block.first_index; bblock < block.end_index; bblock++)
        bitstring_or(candidate_bitmap, candidate_bitmap, eval->switch_bitmaps.data[bblock]);
    bitstring_and(candidate_bitmap, candidate_bitmap, avail_bitmap);
}

/* Prefers the lowest node weight, then the fewest available nodes, then the last block. Returns an
 * empty range if no block fits the job. */
static BblockRange find_best_block(NodeEval *eval, BlockLevel level, const Bitstring *avail_bitmap)
{
    int32_t bblock_count = eval->topology->switches.count, best_weight_index = 0,
            best_node_count = 0;
    BblockRange best_block = {};
    for (int32_t first_index = 0; first_index < bblock_count;
         first_index += level.bblocks_per_block) {
        BblockRange block = make_range(first_index, level.bblocks_per_block, bblock_count);
        int32_t node_count = count_nodes(eval, block);
        if (node_count < eval->required_count ||
            count_selectable_nodes(eval, block, level) < eval->required_count)
            continue;
        set_candidates(eval, block, avail_bitmap);
        int32_t weight_index =
            eval_nodes_find_lowest_weight(eval, avail_bitmap, eval->candidate_bitmap);
        if (!best_block.end_index || weight_index < best_weight_index ||
            (weight_index == best_weight_index && node_count <= best_node_count)) {
            best_block = block;
            best_weight_index = weight_index;
            best_node_count = node_count;
        }
    }
    return best_block;
}

/* Divides `range` into subranges of `bblock_count`. Returns the subrange with the fewest candidates
 * that can complete the selection, or else the subrange with the most candidates. On a tie, returns
 * the last subrange. */
static BblockRange find_best_subrange(const NodeEval *eval, BblockRange range, int32_t bblock_count)
{
    BblockRange best_subrange = {};
    int32_t best_node_count = 0, remaining_count = eval_nodes_count_remaining_nodes(eval);
    for (int32_t first_index = range.first_index; first_index < range.end_index;
         first_index += bblock_count) {
        BblockRange subrange = make_range(first_index, bblock_count, range.end_index);
        int32_t node_count = count_nodes(eval, subrange);
        if (best_node_count >= remaining_count
                ? node_count >= remaining_count && node_count <= best_node_count
                : node_count >= best_node_count) {
            best_subrange = subrange;
            best_node_count = node_count;
        }
    }
    return best_subrange;
}

static void select_in_llblock(NodeEval *eval, BblockRange llblock)
{
    while (eval_nodes_count_remaining_nodes(eval) > 0 && count_nodes(eval, llblock) > 0)
        eval_nodes_select_under_switch(eval, find_best_subrange(eval, llblock, 1).first_index);
}

static bool has_selected_node(const NodeEval *eval, BblockRange range)
{
    FOR_EACH (node, eval->selected_nodes)
        FOR_EACH (bblock, eval->node_switches[*node])
            if (*bblock >= range.first_index && *bblock < range.end_index)
                return true;
    return false;
}

/* Completes the selection from the candidates, starting in the llblocks that already have selected
 * nodes. Returns false if the selection spans more than `max_llblocks`. */
static bool select_in_block(NodeEval *eval, BblockRange block, BlockLevel level)
{
    eval_nodes_count_by_switch(eval, eval->candidate_bitmap);
    int32_t llblock_count = 0;
    for (int32_t first_index = block.first_index; first_index < block.end_index;
         first_index += level.bblocks_per_llblock) {
        BblockRange llblock = make_range(first_index, level.bblocks_per_llblock, block.end_index);
        if (has_selected_node(eval, llblock)) {
            llblock_count++;
            select_in_llblock(eval, llblock);
        }
    }
    for (; llblock_count < level.max_llblocks && eval_nodes_count_remaining_nodes(eval) > 0;
         llblock_count++)
        select_in_llblock(eval, find_best_subrange(eval, block, level.bblocks_per_llblock));
    return eval_nodes_count_remaining_nodes(eval) == 0 && llblock_count <= level.max_llblocks;
}

bool eval_nodes_block(NodeEval *eval, const Bitstring *avail_bitmap)
{
    BlockLevel level = get_block_level(eval->topology, eval->required_count);
    eval_nodes_count_by_switch(eval, avail_bitmap);
    BblockRange block = find_best_block(eval, level, avail_bitmap);
    if (!block.end_index)
        return false;
    set_candidates(eval, block, avail_bitmap);
    eval_nodes_select_lower_weights(eval);
    if (select_in_block(eval, block, level))
        return true;
    /* The nodes of the lowest weights span too many llblocks. Retries without weights, so that the
     * job does not stay pending forever. */
    eval->selected_nodes.count = 0;
    set_candidates(eval, block, avail_bitmap);
    return select_in_block(eval, block, level);
}
