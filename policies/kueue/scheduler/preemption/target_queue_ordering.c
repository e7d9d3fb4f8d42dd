/* A cohort loads its children from the borrower ranking lazily, and only while their shares are at
 * least the highest share among the children already loaded. */
#include "policies/kueue/scheduler/preemption/target_queue_ordering.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"

/* Added to the rank of the preemptor's own candidates, so that other queues precede the preemptor's
 * queue at equal shares. */
constexpr int64_t SAME_QUEUE_RANK_OFFSET = INT64_C(1) << 32;

typedef struct {
    double share;
    CandidateSortKey tie_break_key; /* for a ClusterQueue, the key of its next candidate */
    ResourceNode *node;
} TargetChild;

/* The search state of a ResourceNode. A ClusterQueue uses only `target_queue`; a cohort uses the
 * other fields, which are valid if `search_id` is current. */
typedef struct {
    TargetQueue target_queue; /* `target_queue.queue` is nullptr for a cohort */
    int64_t search_id;
    TargetChild *children; /* the loaded children: first active, then dropped */
    int32_t active_count, loaded_count;
    int32_t selected_index;        /* in `children`: the most recent selection, or NONE */
    int32_t ranking_cursor;        /* the next child to load, in the borrower ranking */
    ResourceNode *preemptor_child; /* the child that contains the preemptor, or nullptr */
} NodeSearchState;

struct TargetQueueOrdering {
    const CohortHierarchy *hierarchy;
    const BorrowerRanking *ranking;
    bool disable_optimizations;
    NodeSearchState *search_states; /* by ResourceNode.index */
    /* The current search. */
    int64_t search_id;
    const PreemptionContext *context;
    ResourceNode *preemptor_node, *root;
};

TargetQueueOrdering *target_queue_ordering_new(const SchedulerCache *cache,
                                               bool disable_optimizations)
{
    const CohortHierarchy *hierarchy = scheduler_cache_get_hierarchy(cache);
    TargetQueueOrdering *ordering = g_new(TargetQueueOrdering, 1);
    *ordering =
        (TargetQueueOrdering){.hierarchy = hierarchy,
                              .ranking = scheduler_cache_get_ranking(cache),
                              .disable_optimizations = disable_optimizations,
                              .search_states = NEW(NodeSearchState, hierarchy->nodes.count)};
    FOR_EACH (node, hierarchy->nodes) {
        NodeSearchState *search_state = &ordering->search_states[node->index];
        search_state->target_queue.queue = scheduler_cache_find_queue(cache, node->index);
        search_state->children = g_new0(TargetChild, node->children.count);
    }
    return ordering;
}

void target_queue_ordering_free(TargetQueueOrdering *ordering)
{
    for (int32_t i = 0; i < ordering->hierarchy->nodes.count; i++)
        g_free(ordering->search_states[i].children);
    g_free(ordering->search_states);
    g_free(ordering);
}

/* Returns the preemptor's ClusterQueue node if the node's depth is at most `depth`. */
static ResourceNode *get_preemptor_ancestor(const TargetQueueOrdering *ordering, int32_t depth)
{
    ResourceNode *node = ordering->preemptor_node;
    while (node->depth > depth)
        node = node->parent;
    return node;
}

/* Whether `a` has a higher share than `b`, or an equal share and a lower `tie_break_key`. Written
 * without branches, which would be unpredictable. */
static bool child_precedes(const TargetChild *a, const TargetChild *b)
{
    bool has_lower_tie_break_key =
        a->tie_break_key.rank <
        b->tie_break_key.rank + (a->tie_break_key.tie_breaker < b->tie_break_key.tie_breaker);
    return (a->share > b->share) | ((a->share == b->share) & has_lower_tie_break_key);
}

/* Updates the sort keys of `child`. Returns false if `child` must be dropped. */
static inline bool refresh_child(const TargetQueueOrdering *ordering, TargetChild *child)
{
    ResourceNode *node = child->node;
    const NodeSearchState *search_state = &ordering->search_states[node->index];
    if (!node->borrowing_count && get_preemptor_ancestor(ordering, node->depth) != node)
        return false;
    if (search_state->target_queue.queue) {
        if (!search_state->target_queue.candidate)
            return false;
        child->tie_break_key = search_state->target_queue.candidate->sort_key;
        child->tie_break_key.rank += node == ordering->preemptor_node ? SAME_QUEUE_RANK_OFFSET : 0;
    } else if (search_state->search_id == ordering->search_id && !search_state->active_count &&
               search_state->ranking_cursor == node->children.count) {
        return false;
    }
    child->share = get_dominant_resource_share(node);
    return true;
}

static void load_child(const TargetQueueOrdering *ordering, NodeSearchState *cohort_state,
                       ResourceNode *node)
{
    const PreemptionContext *context = ordering->context;
    TargetQueue *target_queue = &ordering->search_states[node->index].target_queue;
    if (target_queue->queue) {
        bool is_eligible =
            node == ordering->preemptor_node || preemption_is_node_borrowing(context, node);
        target_queue->candidate =
            is_eligible ? preemption_get_first_candidate(context, target_queue->queue) : nullptr;
        target_queue->retry_candidate = nullptr;
    }
    /* A cohort retains this `tie_break_key`, so it precedes a ClusterQueue with an equal share.
     * Kueue leaves the order of tied cohorts unspecified; here the higher index is first. */
    TargetChild child = {.tie_break_key = {INT64_MIN, -node->index}, .node = node};
    if (!refresh_child(ordering, &child))
        return;
    cohort_state->children[cohort_state->loaded_count++] =
        cohort_state->children[cohort_state->active_count];
    cohort_state->children[cohort_state->active_count++] = child;
}

static void drop_child(NodeSearchState *cohort_state, int32_t child_index)
{
    TargetChild dropped_child = cohort_state->children[child_index];
    cohort_state->children[child_index] = cohort_state->children[--cohort_state->active_count];
    cohort_state->children[cohort_state->active_count] = dropped_child;
}

static void init_cohort_state(const TargetQueueOrdering *ordering, const ResourceNode *node,
                              NodeSearchState *cohort_state)
{
    const PreemptionContext *context = ordering->context;
    ResourceNode *ancestor = get_preemptor_ancestor(ordering, node->depth + 1);
    cohort_state->search_id = ordering->search_id;
    cohort_state->loaded_count = cohort_state->active_count = cohort_state->ranking_cursor = 0;
    cohort_state->selected_index = NONE;
    cohort_state->preemptor_child = ancestor->parent == node ? ancestor : nullptr;
    if (cohort_state->preemptor_child)
        load_child(ordering, cohort_state, ancestor);
    bool can_reclaim = context->queue->spec->reclaim_within_cohort != KUEUE_PREEMPT_NEVER;
    bool loads_lazily = !context->has_simulated_usage && !ordering->disable_optimizations;
    if (can_reclaim && loads_lazily)
        return;
    cohort_state->ranking_cursor = node->children.count;
    FOR_EACH (child, node->children)
        if (can_reclaim && *child != ancestor)
            load_child(ordering, cohort_state, *child);
}

/* The child of the cohort `node` with the highest share, or nullptr if all are dropped. */
static ResourceNode *select_child(const TargetQueueOrdering *ordering, const ResourceNode *node)
{
    NodeSearchState *cohort_state = &ordering->search_states[node->index];
    if (cohort_state->search_id != ordering->search_id)
        init_cohort_state(ordering, node, cohort_state);
    /* Only the previous selection can have changed. */
    if (cohort_state->selected_index != NONE &&
        !refresh_child(ordering, &cohort_state->children[cohort_state->selected_index]))
        drop_child(cohort_state, cohort_state->selected_index);
    const RankedChild *ranked_children = borrower_ranking_get_children(ordering->ranking, node);
    const TargetChild *children = cohort_state->children, *best_child = nullptr;
    for (int32_t i = 0;;) {
        for (; i < cohort_state->active_count; i++)
            best_child =
                !best_child || child_precedes(&children[i], best_child) ? &children[i] : best_child;
        /* The ranking's sentinel has a negative share, so it ends the loop. */
        const RankedChild *next_child = &ranked_children[cohort_state->ranking_cursor];
        if (next_child->share < (best_child ? best_child->share : 0))
            break;
        cohort_state->ranking_cursor++;
        if (next_child->node != cohort_state->preemptor_child)
            load_child(ordering, cohort_state, next_child->node);
    }
    cohort_state->ranking_cursor = best_child ? cohort_state->ranking_cursor : node->children.count;
    cohort_state->selected_index = best_child ? (int32_t)(best_child - children) : NONE;
    return best_child ? best_child->node : nullptr;
}

TargetQueue *target_queue_ordering_get_next_queue(TargetQueueOrdering *ordering)
{
    const ResourceNode *node = ordering->root;
    while (!ordering->search_states[node->index].target_queue.queue) {
        const ResourceNode *child = select_child(ordering, node);
        if (!child && node == ordering->root)
            return nullptr;
        node = child ? child : ordering->root;
    }
    TargetQueue *target_queue = &ordering->search_states[node->index].target_queue;
    return target_queue->candidate ? target_queue : nullptr;
}

void target_queue_ordering_start(TargetQueueOrdering *ordering, const PreemptionContext *context)
{
    ResourceNode *node = context->queue->node;
    ordering->search_id++;
    ordering->context = context;
    ordering->preemptor_node = node;
    ordering->root = ordering->hierarchy->trees.data[node->tree_index].root;
    if (!node->parent)
        ordering->search_states[node->index].target_queue.candidate =
            preemption_get_first_candidate(context, context->queue);
}

static void restore_retry_candidates(const TargetQueueOrdering *ordering, const ResourceNode *node)
{
    NodeSearchState *search_state = &ordering->search_states[node->index];
    if (search_state->target_queue.queue) {
        search_state->target_queue.candidate = search_state->target_queue.retry_candidate;
        return;
    }
    if (search_state->search_id != ordering->search_id)
        search_state->loaded_count = 0;
    search_state->search_id = ordering->search_id;
    search_state->ranking_cursor = node->children.count;
    search_state->selected_index = NONE;
    search_state->active_count = search_state->loaded_count;
    for (int32_t i = search_state->loaded_count - 1; i >= 0; i--) {
        restore_retry_candidates(ordering, search_state->children[i].node);
        if (!refresh_child(ordering, &search_state->children[i]))
            drop_child(search_state, i);
    }
}

void target_queue_ordering_start_retry(TargetQueueOrdering *ordering)
{
    restore_retry_candidates(ordering, ordering->root);
}
