#include "policies/kueue/scheduler/preemption/preemption_context.h"

static bool uses_resource_needing_preemption(const PreemptionContext *context,
                                             const AdmittedWorkload *workload)
{
    const FlavorResourceQuantities *usage = &workload->admission.usage;
    FOR_EACH_RESOURCE (resource, context->resources_needing_preemption & usage->resources)
        if (usage->flavor_resources[resource] == context->requests.flavor_resources[resource])
            return true;
    return false;
}

/* Creation timestamps in Kubernetes have a resolution of one second. */
static bool is_newer_than_preemptor(const PreemptionContext *context, JobId job)
{
    const Job *jobs = context->trace->jobs.data;
    return job > context->job &&
           jobs[job].submit_time / SECOND > jobs[context->job].submit_time / SECOND;
}

static AdmittedWorkload *get_successor(const ClusterQueue *queue, const AdmittedWorkload *workload)
{
    return queue->afs ? workload->next_candidate : workload->next_workload;
}

/* The first candidate at or after `workload`, or nullptr. */
static AdmittedWorkload *find_candidate(const PreemptionContext *context, const ClusterQueue *queue,
                                        AdmittedWorkload *workload)
{
    const KueueClusterQueue *spec = context->queue->spec;
    KueuePreemptionPolicy policy =
        queue == context->queue ? spec->within_cluster_queue : spec->reclaim_within_cohort;
    if (policy == KUEUE_PREEMPT_NEVER)
        return nullptr;
    int32_t priority = context->workload_info->priority;
    for (; workload; workload = get_successor(queue, workload)) {
        bool depends_on_age =
            policy != KUEUE_PREEMPT_LOWER_PRIORITY && workload->priority == priority;
        if (policy == KUEUE_PREEMPT_ANY || workload->priority < priority ||
            (depends_on_age && is_newer_than_preemptor(context, workload->job))) {
            if (uses_resource_needing_preemption(context, workload))
                return workload;
        } else if (!depends_on_age && are_later_candidates_sorted_by_priority(queue, workload)) {
            break;
        }
    }
    return nullptr;
}

AdmittedWorkload *preemption_get_first_candidate(const PreemptionContext *context,
                                                 const ClusterQueue *queue)
{
    return find_candidate(context, queue,
                          queue->afs ? workload_list_sort_by_afs_score(queue->workloads, queue->afs)
                                     : workload_list_get_first_workload(queue->workloads));
}

AdmittedWorkload *preemption_get_next_candidate(const PreemptionContext *context,
                                                const ClusterQueue *queue,
                                                const AdmittedWorkload *previous_candidate)
{
    return find_candidate(context, queue, get_successor(queue, previous_candidate));
}

bool preemption_pods_fit(const PreemptionContext *context)
{
    const PodSet *pod_set = &context->workload_info->pod_set;
    return !context->tas_snapshot ||
           tas_flavor_snapshot_count_fitting_pods(context->tas_snapshot, pod_set,
                                                  TAS_CAPACITY_FREE) >= pod_set->count;
}

bool preemption_workload_fits(const PreemptionContext *context, bool allows_borrowing)
{
    const ResourceNode *node = context->queue->node;
    return (allows_borrowing || resource_node_fits_in_quota(node, &context->requests)) &&
           resource_node_fits_with_borrowing(node, &context->requests) &&
           preemption_pods_fit(context);
}

/* In reverse order of selection, drops each target without whose preemption the preemptor still
 * fits. The last target is always needed. */
static void fill_back_workloads(const PreemptionContext *context, bool allows_borrowing)
{
    PreemptionTargets *targets = context->targets;
    for (int32_t i = targets->count - 2; i >= 0; i--) {
        admitted_workload_update_usage(targets->data[i].workload, 1);
        if (preemption_workload_fits(context, allows_borrowing))
            targets->data[i].workload = nullptr;
        else
            admitted_workload_update_usage(targets->data[i].workload, -1);
    }
    int32_t retained_count = 0;
    FOR_EACH (target, *targets)
        if (target->workload)
            targets->data[retained_count++] = *target;
    targets->count = retained_count;
}

void preemption_finish_search(const PreemptionContext *context, bool preemptor_fits,
                              bool allows_borrowing)
{
    if (preemptor_fits)
        fill_back_workloads(context, allows_borrowing);
    preemption_targets_update_usage(context->targets, 1);
    if (!preemptor_fits)
        context->targets->count = 0;
}
