#include "policies/kueue/scheduler/flavor_assigner/flavor_assigner.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"

struct FlavorAssigner {
    const Trace *trace;
    KueuePreemptor *preemptor;
    bool uses_fair_sharing;
    PreemptionTargets simulated_targets; /* of the most recently evaluated flavor resource */
};

/* The arguments of one assignment. */
typedef struct {
    JobId job;
    const WorkloadInfo *workload_info;
    bool is_reassignment;
} FlavorRequest;

/* In ascending order of preference. */
typedef enum {
    FIT_MODE_NO_FIT,
    FIT_MODE_NO_CANDIDATES,
    FIT_MODE_PREEMPT, /* some targets are in the workload's own ClusterQueue */
    FIT_MODE_RECLAIM, /* all targets are in other ClusterQueues */
    FIT_MODE_FIT,
} QuotaFitMode;

typedef struct {
    QuotaFitMode fit_mode;
    int32_t borrowing_level;
} GranularMode;

/* How the requests in one resource group fit one flavor. */
typedef struct {
    const FlavorQuotas *quotas;
    GranularMode representative_mode; /* the least preferred mode among the resources */
    int32_t max_borrowing_level;
    ResourceSet resources_needing_preemption;
} FlavorFit;

FlavorAssigner *flavor_assigner_new(const KueueConfig *config, const Trace *trace,
                                    KueuePreemptor *preemptor)
{
    FlavorAssigner *assigner = g_new(FlavorAssigner, 1);
    *assigner = (FlavorAssigner){
        trace, preemptor, .uses_fair_sharing = is_fair_sharing_enabled(&config->fair_sharing)};
    return assigner;
}

void flavor_assigner_free(FlavorAssigner *assigner)
{
    ARRAY_FREE(assigner->simulated_targets);
    g_free(assigner);
}

/* Whether `a` is strictly preferred to `b` under flavorFungibility.preference. */
static bool is_mode_preferred(const KueueClusterQueue *spec, GranularMode a, GranularMode b)
{
    if (a.fit_mode != b.fit_mode &&
        (MIN(a.fit_mode, b.fit_mode) <= FIT_MODE_NO_CANDIDATES ||
         a.borrowing_level == b.borrowing_level || !spec->prefers_preemption))
        return a.fit_mode > b.fit_mode;
    return a.fit_mode != FIT_MODE_NO_FIT && a.borrowing_level < b.borrowing_level;
}

/* Applies flavorFungibility.whenCanPreempt and whenCanBorrow. */
static bool should_try_next_flavor(const KueueClusterQueue *spec, GranularMode mode)
{
    return mode.fit_mode <= FIT_MODE_NO_CANDIDATES ||
           (mode.fit_mode != FIT_MODE_FIT && !spec->preempting_stops_search) ||
           (mode.borrowing_level > 0 && spec->borrowing_tries_next_flavor);
}

static PreemptionContext make_preemption_context(const FlavorAssigner *assigner,
                                                 const FlavorRequest *request,
                                                 PreemptionTargets *targets)
{
    return (PreemptionContext){.trace = assigner->trace,
                               .job = request->job,
                               .workload_info = request->workload_info,
                               .queue = request->workload_info->cluster_queue,
                               .has_simulated_usage = request->is_reassignment,
                               .targets = targets};
}

/* Kueue's preemption oracle: searches for targets as if the workload requested only `resource`.
 * `borrowing_level` is the level without preemption. */
static GranularMode simulate_preemption(FlavorAssigner *assigner, const FlavorRequest *request,
                                        KueueResource resource, int32_t flavor_resource,
                                        int32_t borrowing_level)
{
    const ClusterQueue *queue = request->workload_info->cluster_queue;
    int64_t amount = request->workload_info->requests[resource];
    PreemptionTargets *targets = &assigner->simulated_targets;
    PreemptionContext context = make_preemption_context(assigner, request, targets);
    context.requests.resources = context.resources_needing_preemption = 1U << resource;
    context.requests.flavor_resources[resource] = flavor_resource;
    context.requests.amounts[resource] = amount;
    preemptor_get_targets(assigner->preemptor, &context);
    if (!targets->count)
        return (GranularMode){FIT_MODE_NO_CANDIDATES, borrowing_level};

    GranularMode mode = {FIT_MODE_RECLAIM, 0};
    FOR_EACH (target, *targets)
        if (target->reason == PREEMPTION_IN_CLUSTER_QUEUE)
            mode.fit_mode = FIT_MODE_PREEMPT;
    if (queue->needs_preemption_oracle) {
        preemption_targets_update_usage(targets, -1);
        mode.borrowing_level =
            resource_node_find_lowest_fitting_subtree(queue->node, flavor_resource, amount)->height;
        preemption_targets_update_usage(targets, 1);
    }
    return mode;
}

static bool can_preempt_while_borrowing(const FlavorAssigner *assigner,
                                        const KueueClusterQueue *spec)
{
    return spec->borrow_within_cohort != KUEUE_PREEMPT_NEVER ||
           (assigner->uses_fair_sharing && spec->reclaim_within_cohort != KUEUE_PREEMPT_NEVER);
}

/* The quota and borrowing check for one flavor resource. Sets `assigner->simulated_targets`. */
static GranularMode check_resource_quota(FlavorAssigner *assigner, const FlavorRequest *request,
                                         KueueResource resource, int32_t flavor_resource)
{
    const WorkloadInfo *workload_info = request->workload_info;
    const ClusterQueue *queue = workload_info->cluster_queue;
    const ResourceQuota *quota = &queue->node->quotas[flavor_resource];
    int64_t amount = workload_info->requests[resource];
    assigner->simulated_targets.count = 0;
    if (amount > quota->potential_available)
        return (GranularMode){FIT_MODE_NO_FIT, 0};
    const ResourceNode *subtree =
        resource_node_find_lowest_fitting_subtree(queue->node, flavor_resource, amount);
    if (amount <= resource_node_get_available_quota(queue->node, flavor_resource))
        return (GranularMode){FIT_MODE_FIT, subtree->height};
    bool may_reclaim_in_hierarchy = subtree->parent != nullptr;
    if (amount > quota->subtree_quota && !may_reclaim_in_hierarchy &&
        !can_preempt_while_borrowing(assigner, queue->spec))
        return (GranularMode){FIT_MODE_NO_FIT, 0};
    if (!queue->needs_preemption_oracle && resource_set_has_multiple(workload_info->resources))
        return (GranularMode){FIT_MODE_NO_CANDIDATES, subtree->height};
    return simulate_preemption(assigner, request, resource, flavor_resource, subtree->height);
}

static FlavorFit evaluate_flavor(FlavorAssigner *assigner, const FlavorRequest *request,
                                 ResourceSet resources, const FlavorQuotas *quotas)
{
    FlavorFit fit = {quotas, .representative_mode = {FIT_MODE_FIT, 0}};
    FOR_EACH_RESOURCE (resource, resources) {
        GranularMode mode =
            check_resource_quota(assigner, request, resource, quotas->flavor_resources[resource]);
        if (is_mode_preferred(request->workload_info->cluster_queue->spec, fit.representative_mode,
                              mode))
            fit.representative_mode = mode;
        if (mode.fit_mode == FIT_MODE_NO_FIT)
            break;
        fit.max_borrowing_level = MAX(fit.max_borrowing_level, mode.borrowing_level);
        fit.resources_needing_preemption |= (ResourceSet)(mode.fit_mode != FIT_MODE_FIT)
                                            << resource;
    }
    return fit;
}

/* Advances `assignment->scan` for `group`, wrapping to 0 after the last flavor. Sets
 * `assignment->targets` to the targets for the last resource of the best flavor. */
static FlavorFit find_flavor_for_group(FlavorAssigner *assigner, const FlavorRequest *request,
                                       const ResourceGroup *group, FlavorAssignment *assignment)
{
    const ClusterQueue *queue = request->workload_info->cluster_queue;
    ResourceSet resources = group->covered_resources & request->workload_info->resources;
    const ResourceFlavor *required_flavor =
        request->is_reassignment ? assignment->admission.flavors[__builtin_ctz(resources)]
                                 : nullptr;
    int32_t *flavor_index =
        &assignment->scan.next_flavor_indices[group - queue->resource_groups.data];
    FlavorFit best_fit = {};
    for (bool tries_next_flavor = true; tries_next_flavor && *flavor_index < group->flavors.count;
         ++*flavor_index) {
        const FlavorQuotas *quotas = &group->flavors.data[*flavor_index];
        if ((required_flavor && quotas->flavor != required_flavor) ||
            workload_info_check_flavor(request->workload_info, group, quotas->flavor) !=
                FLAVOR_MATCHES)
            continue;
        FlavorFit fit = evaluate_flavor(assigner, request, resources, quotas);
        tries_next_flavor = should_try_next_flavor(queue->spec, fit.representative_mode);
        if (!tries_next_flavor ||
            is_mode_preferred(queue->spec, fit.representative_mode, best_fit.representative_mode)) {
            best_fit = fit;
            PreemptionTargets previous_targets = assignment->targets;
            assignment->targets = assigner->simulated_targets;
            assigner->simulated_targets = previous_targets;
        }
    }
    if (*flavor_index == group->flavors.count)
        *flavor_index = 0;
    return best_fit;
}

static void set_flavor(WorkloadAdmission *admission, ResourceSet resources,
                       const FlavorQuotas *quotas)
{
    FOR_EACH_RESOURCE (resource, resources) {
        admission->flavors[resource] = quotas->flavor;
        admission->usage.flavor_resources[resource] = quotas->flavor_resources[resource];
    }
}

/* Returns false if a resource group has no flavor that fits, even with preemption. */
static bool assign_flavors(FlavorAssigner *assigner, const FlavorRequest *request,
                           FlavorAssignment *assignment)
{
    FOR_EACH (group, request->workload_info->cluster_queue->resource_groups) {
        ResourceSet resources = group->covered_resources & request->workload_info->resources;
        if (!resources)
            continue;
        FlavorFit fit = find_flavor_for_group(assigner, request, group, assignment);
        if (fit.representative_mode.fit_mode == FIT_MODE_NO_FIT)
            return false;
        if (fit.representative_mode.fit_mode != FIT_MODE_FIT)
            assignment->mode = ASSIGNMENT_PREEMPT;
        assignment->borrowing_level = MAX(assignment->borrowing_level, fit.max_borrowing_level);
        assignment->resources_needing_preemption |= fit.resources_needing_preemption;
        set_flavor(&assignment->admission, resources, fit.quotas);
    }
    return true;
}

/* Returns nullptr unless exactly one of the assigned flavors has a topology. */
static TasFlavorSnapshot *find_unique_tas_snapshot(const WorkloadAdmission *admission)
{
    TasFlavorSnapshot *unique_snapshot = nullptr;
    FOR_EACH_RESOURCE (resource, admission->usage.resources) {
        TasFlavorSnapshot *snapshot = admission->flavors[resource]->tas_snapshot;
        if (!snapshot || snapshot == unique_snapshot)
            continue;
        if (unique_snapshot)
            return nullptr;
        unique_snapshot = snapshot;
    }
    return unique_snapshot;
}

/* Searches for targets for all requests together. `tas_snapshot` may be nullptr. */
static void find_preemption_targets(const FlavorAssigner *assigner, const FlavorRequest *request,
                                    TasFlavorSnapshot *tas_snapshot, FlavorAssignment *assignment)
{
    PreemptionContext context = make_preemption_context(assigner, request, &assignment->targets);
    context.requests = assignment->admission.usage;
    context.resources_needing_preemption = assignment->resources_needing_preemption;
    context.tas_snapshot = tas_snapshot;
    preemptor_get_targets(assigner->preemptor, &context);
}

static WaitReason classify_topology_failure(TasFlavorSnapshot *snapshot, const PodSet *pod_set)
{
    PodSet single_gpu_pods = {.level_label = NONE, .requests[KUEUE_GPU] = 1};
    int64_t free_gpus =
        tas_flavor_snapshot_count_fitting_pods(snapshot, &single_gpu_pods, TAS_CAPACITY_FREE);
    return free_gpus >= pod_set->requests[KUEUE_GPU] * pod_set->count ? REASON_FRAGMENTATION
                                                                      : REASON_CAPACITY;
}

/* If the pods need preemption and there are no targets, the topology assignment is computed for
 * empty nodes. */
static void assign_topology(const FlavorAssigner *assigner, const FlavorRequest *request,
                            FlavorAssignment *assignment)
{
    const PodSet *pod_set = &request->workload_info->pod_set;
    TopologyAssignment *topology = &assignment->admission.topology;
    TasFlavorSnapshot *snapshot = find_unique_tas_snapshot(&assignment->admission);
    assignment->targets.count = 0;
    if (snapshot && assignment->mode == ASSIGNMENT_FIT) {
        if (tas_flavor_snapshot_find_assignment(snapshot, pod_set, TAS_CAPACITY_FREE, topology))
            return;
        assignment->wait_reason = classify_topology_failure(snapshot, pod_set);
    }
    if (!snapshot ||
        !tas_flavor_snapshot_find_assignment(snapshot, pod_set, TAS_CAPACITY_EMPTY, topology)) {
        assignment->mode = ASSIGNMENT_NO_FIT;
        return;
    }
    assignment->mode = ASSIGNMENT_PREEMPT;
    assignment->resources_needing_preemption = assignment->admission.usage.resources;
    find_preemption_targets(assigner, request, snapshot, assignment);
    if (!assignment->targets.count)
        return;
    preemption_targets_update_usage(&assignment->targets, -1);
    tas_flavor_snapshot_find_assignment(snapshot, pod_set, TAS_CAPACITY_FREE, topology);
    preemption_targets_update_usage(&assignment->targets, 1);
}

/* Retains the flavors and the scan state. */
static void reset_assignment(FlavorAssignment *assignment, const WorkloadInfo *workload_info)
{
    FlavorResourceQuantities *usage = &assignment->admission.usage;
    assignment->mode = ASSIGNMENT_FIT;
    assignment->borrowing_level = 0;
    assignment->resources_needing_preemption = 0;
    assignment->targets.count = assignment->admission.topology.count = 0;
    assignment->wait_reason = REASON_QUOTA;
    usage->resources = workload_info->resources;
    memcpy(usage->amounts, workload_info->requests, sizeof usage->amounts);
}

static void compute_assignment(FlavorAssigner *assigner, const FlavorRequest *request,
                               FlavorAssignment *assignment)
{
    const WorkloadInfo *workload_info = request->workload_info;
    reset_assignment(assignment, workload_info);
    /* For a workload with a single resource, assign_flavors() finds the final targets. */
    if (workload_info->obstacle == OBSTACLE_QUOTA || !assign_flavors(assigner, request, assignment))
        flavor_assignment_set_no_fit(assignment, REASON_QUOTA);
    else if (workload_info->uses_tas)
        assign_topology(assigner, request, assignment);
    else if (assignment->mode == ASSIGNMENT_FIT)
        assignment->targets.count = 0;
    else if (resource_set_has_multiple(workload_info->resources))
        find_preemption_targets(assigner, request, nullptr, assignment);
}

void flavor_assigner_assign(FlavorAssigner *assigner, JobId job, const WorkloadInfo *workload_info,
                            FlavorScanState initial_scan, FlavorAssignment *assignment)
{
    assignment->scan = initial_scan;
    compute_assignment(assigner, &(FlavorRequest){job, workload_info, .is_reassignment = false},
                       assignment);
}

void flavor_assigner_reassign(FlavorAssigner *assigner, JobId job,
                              const WorkloadInfo *workload_info, FlavorAssignment *assignment)
{
    assignment->scan = (FlavorScanState){};
    compute_assignment(assigner, &(FlavorRequest){job, workload_info, .is_reassignment = true},
                       assignment);
}

static const FlavorQuotas *find_flavor_ignoring_quota(const WorkloadInfo *workload_info,
                                                      const ResourceGroup *group)
{
    const FlavorQuotas *first_match = nullptr;
    FOR_EACH (quotas, group->flavors) {
        if (workload_info_check_flavor(workload_info, group, quotas->flavor) != FLAVOR_MATCHES)
            continue;
        FlavorResourceQuantities requests = {.resources = group->covered_resources &
                                                          workload_info->resources};
        memcpy(requests.flavor_resources, quotas->flavor_resources,
               sizeof requests.flavor_resources);
        memcpy(requests.amounts, workload_info->requests, sizeof requests.amounts);
        if (resource_node_fits_with_borrowing(workload_info->cluster_queue->node, &requests))
            return quotas;
        first_match = first_match ? first_match : quotas;
    }
    g_assert(first_match); /* otherwise the workload would have an obstacle */
    return first_match;
}

bool assign_flavors_ignoring_quota(const WorkloadInfo *workload_info, FlavorAssignment *assignment)
{
    if (workload_info->obstacle != OBSTACLE_NONE)
        return false;
    WorkloadAdmission *admission = &assignment->admission;
    reset_assignment(assignment, workload_info);
    FOR_EACH (group, workload_info->cluster_queue->resource_groups)
        if (group->covered_resources & workload_info->resources)
            set_flavor(admission, group->covered_resources & workload_info->resources,
                       find_flavor_ignoring_quota(workload_info, group));
    if (!workload_info->uses_tas)
        return true;
    TasFlavorSnapshot *snapshot = find_unique_tas_snapshot(admission);
    return snapshot && tas_flavor_snapshot_find_assignment(snapshot, &workload_info->pod_set,
                                                           TAS_CAPACITY_FREE, &admission->topology);
}
