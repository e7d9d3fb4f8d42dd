#include "policies/kubernetes/default_preemption.h"

#include "policies/kubernetes/node_filter.h"

void default_preemption_clear(DefaultPreemption *preemption)
{
    ARRAY_FREE(preemption->victims);
    ARRAY_FREE(preemption->candidate_victims);
}

/* Removes all pods with a lower priority than `pod`, and then reprieves each one that still fits,
 * by descending priority. */
static void select_victims_on_node(const KubeNodeCache *cache, const Pod *pod,
                                   const ZoneRequest *zone_request, int32_t node, Pods *victims)
{
    Resources remaining_resources = node_filter_get_remaining_resources(
        cache, pod, zone_request, node, FILTER_WITHOUT_LOWER_PRIORITIES);
    victims->count = 0;
    FOR_EACH (bound_pod, cache->nodes[node].bound_pods) {
        if ((*bound_pod)->priority >= pod->priority)
            continue;
        if (resources_cover(remaining_resources, (*bound_pod)->requests))
            remaining_resources = resources_add(remaining_resources, (*bound_pod)->requests, -1);
        else
            ARRAY_PUSH(*victims, *bound_pod);
    }
}

/* As in kube-scheduler, each priority is offset by 2^31 so that no term is negative. In practice
 * the number of victims therefore dominates the sum. */
static int64_t sum_priorities(const Pods *victims)
{
    int64_t priority_sum = 0;
    FOR_EACH (victim, *victims)
        priority_sum += (*victim)->priority + (INT64_C(1) << 31);
    return priority_sum;
}

/* Prefers the lower maximum priority, then the lower sum of priorities, then fewer victims, and
 * then the later start of the victim with the maximum priority. */
static bool has_lower_cost(const Pods *a, const Pods *b)
{
    if (a->data[0]->priority != b->data[0]->priority)
        return a->data[0]->priority < b->data[0]->priority;
    if (sum_priorities(a) != sum_priorities(b))
        return sum_priorities(a) < sum_priorities(b);
    if (a->count != b->count)
        return a->count < b->count;
    return a->data[0]->bind_time > b->data[0]->bind_time;
}

int32_t default_preemption_select_node(DefaultPreemption *preemption, const KubeNodeCache *cache,
                                       const Pod *pod)
{
    int32_t best_node = NONE;
    /* An upper bound on victim priority for any node with a lower cost than `best_node`. */
    int32_t max_victim_priority = pod->priority - 1;
    FOR_EACH (zone_request, pod->job->admission_class->request->zones) {
        if (!kube_job_find_zone_request(pod->job, zone_request->zone))
            continue;
        FOR_EACH (node, cache->node_pool.zones[zone_request->zone].zone->nodes) {
            if (cache->min_priorities[*node] > max_victim_priority ||
                !node_filter_passes_in_zone(cache, pod, zone_request, *node,
                                            FILTER_WITHOUT_LOWER_PRIORITIES))
                continue;
            select_victims_on_node(cache, pod, zone_request, *node, &preemption->candidate_victims);
            Pods victims = preemption->candidate_victims;
            if (best_node != NONE && !has_lower_cost(&victims, &preemption->victims))
                continue;
            preemption->candidate_victims = preemption->victims;
            preemption->victims = victims;
            best_node = *node;
            max_victim_priority = victims.data[0]->priority;
        }
    }
    return best_node;
}
