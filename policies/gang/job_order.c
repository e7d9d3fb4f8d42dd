#include "policies/gang/job_order.h"

struct GangJobOrder {
    const QueueTree *tree;
    const GangPolicyOps *policy;
    GangCandidate *heads;     /* by queue; every `pending_class` is nullptr between calls */
    IndexArray active_queues; /* the queues with an element in `heads` */
};

GangJobOrder *job_order_new(const QueueTree *tree, const GangPolicyOps *policy)
{
    GangJobOrder *order = g_new(GangJobOrder, 1);
    *order = (GangJobOrder){
        .tree = tree, .policy = policy, .heads = g_new0(GangCandidate, tree->root + 1)};
    return order;
}

void job_order_free(GangJobOrder *order)
{
    g_free(order->heads);
    ARRAY_FREE(order->active_queues);
    g_free(order);
}

static bool precedes_within_queue(GangCandidate a, GangCandidate b)
{
    if (a.pending_class->key.priority != b.pending_class->key.priority)
        return a.pending_class->key.priority > b.pending_class->key.priority;
    return pending_job_precedes(a.pending, b.pending);
}

/* `a` and `b` are the heads of sibling queues. Ties are broken by the lower team index. */
static bool precedes_across_queues(const GangJobOrder *order, GangCandidate a, GangCandidate b)
{
    const GangQueue *queues = order->tree->queues;
    int32_t a_queue = get_class_team(a.pending_class), b_queue = get_class_team(b.pending_class);
    queue_tree_ascend_to_siblings(order->tree, &a_queue, &b_queue);
    int comparison =
        order->policy->compare_queues(&queues[a_queue], get_class_min_gpus(a.pending_class),
                                      &queues[b_queue], get_class_min_gpus(b.pending_class));
    return comparison ? comparison < 0 : a_queue < b_queue;
}

static inline void update_head(GangJobOrder *order, int32_t queue, GangCandidate candidate,
                               bool is_from_child)
{
    GangCandidate *head = &order->heads[queue];
    if (!head->pending_class)
        ARRAY_PUSH(order->active_queues, queue);
    if (!head->pending_class || (is_from_child ? precedes_across_queues(order, candidate, *head)
                                               : precedes_within_queue(candidate, *head)))
        *head = candidate;
}

GangCandidate job_order_select_first(GangJobOrder *order, const EquivalenceClasses *classes)
{
    const QueueTree *tree = order->tree;
    FOR_EACH (pending_class, *classes)
        update_head(order, queue_tree_get_job_queue(tree, get_class_team(*pending_class)),
                    (GangCandidate){*pending_class, (*pending_class)->jobs.head}, false);
    for (int32_t depth = tree->max_depth; depth >= 0; depth--) {
        for (int32_t i = 0; i < order->active_queues.count; i++) {
            int32_t queue = order->active_queues.data[i];
            if (tree->queues[queue].depth == depth)
                update_head(order, tree->queues[queue].parent, order->heads[queue], true);
        }
    }
    GangCandidate first_candidate = order->heads[tree->root];
    FOR_EACH (queue, order->active_queues)
        order->heads[*queue].pending_class = nullptr;
    order->active_queues.count = 0;
    return first_candidate;
}
