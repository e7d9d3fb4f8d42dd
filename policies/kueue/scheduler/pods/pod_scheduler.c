#include "policies/kueue/scheduler/pods/pod_scheduler.h"

#include "policies/kueue/scheduler/pods/pod_placer.h"
#include "policies/kueue/scheduler/status_messages.h"
#include "sim/util/hash.h"
#include "sim/util/timer_queue.h"

/* The duration of an unscheduled workload's eviction, unless its grace period is shorter. */
constexpr Millis UNSCHEDULED_EVICTION_DELAY = SECOND;

/* The attributes that determine whether a workload's pods can start. The key is hashed as bytes, so
 * it has no padding. */
typedef struct {
    JobShape shape;
    const ResourceFlavor *flavors[KUEUE_RESOURCE_COUNT];
    int64_t locality;
    int32_t requires_locality; /* a boolean */
    int32_t team, job_class;
    /* The job of a workload that is evicted or has a topology assignment, so that the workload
     * forms a separate group; otherwise NONE. */
    JobId singleton_job;
} UnscheduledGroupKey;

/* Unscheduled workloads with equal keys. Only the first member is retried. */
typedef struct {
    UnscheduledGroupKey key; /* must be the first member */
    GQueue members;          /* of WorkloadPods, in order of admission */
    WaitReason wait_reason;
} UnscheduledGroup;

typedef struct {
    AdmittedWorkload *workload;
    Allocation allocation;
    UnscheduledGroup *group; /* nullptr unless the workload is unscheduled */
    GList group_link;
    Millis group_entry_time;
} WorkloadPods;

struct PodScheduler {
    const Scenario *scenario;
    Engine *engine;
    PendingJobCounter *job_counter;
    const ScenarioLimits *limits;
    PodPlacer *placer;
    ARRAY(WorkloadPods *) workload_pods_by_index; /* by AdmittedWorkload.pool_index */
    ARRAY(UnscheduledGroup *) groups;
    GHashTable *groups_by_key;
    GHashTable *unscheduled_by_job; /* JobId to AdmittedWorkload */
    TimerQueue eviction_timers;     /* by JobId */
    bool needs_retry;
};

DEFINE_HASH_TABLE(new_group_hash_table, UnscheduledGroupKey)

PodScheduler *pod_scheduler_new(const KueueConfig *config, const Scenario *scenario, Engine *engine,
                                SchedulerCache *cache, PendingJobCounter *job_counter,
                                const ScenarioLimits *limits)
{
    PodScheduler *pod_scheduler = g_new(PodScheduler, 1);
    *pod_scheduler = (PodScheduler){.scenario = scenario,
                                    .engine = engine,
                                    .job_counter = job_counter,
                                    .limits = limits,
                                    .placer = pod_placer_new(config, scenario, engine, cache),
                                    .groups_by_key = new_group_hash_table(g_free, nullptr),
                                    .unscheduled_by_job = g_hash_table_new(nullptr, nullptr)};
    return pod_scheduler;
}

static void record_standby(const PodScheduler *pod_scheduler, const WorkloadPods *member)
{
    engine_record_standby(pod_scheduler->engine, member->workload->job, member->group_entry_time,
                          member->group->key.shape.gpus);
}

void pod_scheduler_free(PodScheduler *pod_scheduler)
{
    FOR_EACH (group, pod_scheduler->groups)
        for (const GList *link = (*group)->members.head; link; link = link->next)
            record_standby(pod_scheduler, link->data);
    FOR_EACH (workload_pods, pod_scheduler->workload_pods_by_index) {
        ARRAY_FREE((*workload_pods)->allocation);
        g_free(*workload_pods);
    }
    ARRAY_FREE(pod_scheduler->workload_pods_by_index);
    ARRAY_FREE(pod_scheduler->groups);
    g_hash_table_destroy(pod_scheduler->groups_by_key);
    g_hash_table_destroy(pod_scheduler->unscheduled_by_job);
    timer_queue_clear(&pod_scheduler->eviction_timers);
    pod_placer_free(pod_scheduler->placer);
    g_free(pod_scheduler);
}

static WorkloadPods *get_workload_pods(const PodScheduler *pod_scheduler,
                                       const AdmittedWorkload *workload)
{
    return pod_scheduler->workload_pods_by_index.data[workload->pool_index];
}

/* Creates the group if necessary. */
static UnscheduledGroup *get_group(PodScheduler *pod_scheduler, const AdmittedWorkload *workload)
{
    const Trace *trace = &pod_scheduler->scenario->trace;
    const Job *job = &trace->jobs.data[workload->job];
    bool needs_separate_group = workload->admission.topology.count || workload->is_evicted;
    UnscheduledGroupKey key = {.shape = job_get_shape(trace, job),
                               .locality = trace_get_attributes(trace, job)->locality,
                               .requires_locality =
                                   job_get_locality_timeout(pod_scheduler->scenario, job) == NEVER,
                               .team = job->team,
                               .job_class = job->job_class,
                               .singleton_job = needs_separate_group ? workload->job : NONE};
    FOR_EACH_RESOURCE (resource, workload->admission.usage.resources)
        key.flavors[resource] = workload->admission.flavors[resource];
    UnscheduledGroup *group = g_hash_table_lookup(pod_scheduler->groups_by_key, &key);
    if (group)
        return group;
    group = g_new(UnscheduledGroup, 1);
    *group = (UnscheduledGroup){.key = key};
    g_hash_table_add(pod_scheduler->groups_by_key, group);
    ARRAY_PUSH(pod_scheduler->groups, group);
    return group;
}

static void count_pending_jobs(const PodScheduler *pod_scheduler, const UnscheduledGroup *group,
                               int32_t job_count)
{
    pending_job_counter_add(pod_scheduler->job_counter, group->key.team, group->key.shape.gpus,
                            group->wait_reason, job_count);
}

static void set_wait_reason(const PodScheduler *pod_scheduler, UnscheduledGroup *group,
                            WaitReason reason)
{
    count_pending_jobs(pod_scheduler, group, -(int32_t)group->members.length);
    group->wait_reason = reason;
    count_pending_jobs(pod_scheduler, group, (int32_t)group->members.length);
}

static void add_member_to_group(PodScheduler *pod_scheduler, WorkloadPods *member,
                                WaitReason reason)
{
    AdmittedWorkload *workload = member->workload;
    member->group = get_group(pod_scheduler, workload);
    member->group_link = (GList){.data = member};
    member->group_entry_time = engine_get_time(pod_scheduler->engine);
    set_wait_reason(pod_scheduler, member->group, reason);
    g_queue_push_tail_link(&member->group->members, &member->group_link);
    g_hash_table_insert(pod_scheduler->unscheduled_by_job, GINT_TO_POINTER(workload->job),
                        workload);
    count_pending_jobs(pod_scheduler, member->group, 1);
}

static void remove_member_from_group(PodScheduler *pod_scheduler, WorkloadPods *member)
{
    record_standby(pod_scheduler, member);
    count_pending_jobs(pod_scheduler, member->group, -1);
    g_queue_unlink(&member->group->members, &member->group_link);
    g_hash_table_remove(pod_scheduler->unscheduled_by_job, GINT_TO_POINTER(member->workload->job));
    member->group = nullptr;
}

/* Whether the job can start, given the result of its placement. If not, empties its allocation and
 * sets `reason`. Scenario limits do not apply during a warm start. */
static bool check_job_startable(const PodScheduler *pod_scheduler, WorkloadPods *workload_pods,
                                PodPlacementResult placement, WaitReason *reason)
{
    if (placement != PODS_PLACED)
        *reason = placement == PODS_FRAGMENTED ? REASON_FRAGMENTATION : REASON_CAPACITY;
    else if (!pod_scheduler->limits ||
             engine_get_time(pod_scheduler->engine) < pod_scheduler->scenario->warm_start_end ||
             !scenario_limits_is_job_blocked(pod_scheduler->limits, workload_pods->workload->job,
                                             reason))
        return true;
    workload_pods->allocation.count = 0;
    return false;
}

static void record_flavors(Engine *engine, const AdmittedWorkload *workload)
{
    const WorkloadAdmission *admission = &workload->admission;
    if (!admission->usage.resources)
        return;
    const ResourceFlavor *first_flavor =
        admission->flavors[__builtin_ctz(admission->usage.resources)];
    bool has_multiple_flavors = false;
    FOR_EACH_RESOURCE (resource, admission->usage.resources)
        has_multiple_flavors |= admission->flavors[resource] != first_flavor;
    g_autofree char *flavor_names = has_multiple_flavors ? format_flavor_names(admission) : nullptr;
    engine_record_flavor(engine, workload->job,
                         flavor_names ? flavor_names : first_flavor->spec->name);
}

static void start_job(PodScheduler *pod_scheduler, WorkloadPods *workload_pods)
{
    AdmittedWorkload *workload = workload_pods->workload;
    pod_scheduler->needs_retry |=
        pod_placer_update_usage(pod_scheduler->placer, workload, &workload_pods->allocation, 1);
    engine_start_job(pod_scheduler->engine, workload->job, &workload_pods->allocation, workload);
    record_flavors(pod_scheduler->engine, workload);
}

void pod_scheduler_add_workload(PodScheduler *pod_scheduler, AdmittedWorkload *workload)
{
    while (pod_scheduler->workload_pods_by_index.count <= workload->pool_index)
        ARRAY_PUSH(pod_scheduler->workload_pods_by_index, g_new0(WorkloadPods, 1));
    WorkloadPods *workload_pods = get_workload_pods(pod_scheduler, workload);
    workload_pods->workload = workload;
    workload_pods->allocation.count = 0;
    PodPlacementResult placement =
        pod_placer_find_nodes(pod_scheduler->placer, workload, &workload_pods->allocation);
    WaitReason reason;
    if (check_job_startable(pod_scheduler, workload_pods, placement, &reason)) {
        start_job(pod_scheduler, workload_pods);
        return;
    }
    if (placement == PODS_NEVER_FIT)
        engine_record_obstacle(pod_scheduler->engine, workload->job, OBSTACLE_NODES);
    add_member_to_group(pod_scheduler, workload_pods, reason);
}

void pod_scheduler_delete_workload(PodScheduler *pod_scheduler, const AdmittedWorkload *workload)
{
    WorkloadPods *workload_pods = get_workload_pods(pod_scheduler, workload);
    if (workload_pods->group && workload->is_evicted)
        timer_queue_cancel(&pod_scheduler->eviction_timers, workload->job);
    if (workload_pods->group)
        remove_member_from_group(pod_scheduler, workload_pods);
    pod_scheduler->needs_retry |=
        pod_placer_update_usage(pod_scheduler->placer, workload, &workload_pods->allocation, -1);
}

void pod_scheduler_set_node_up(PodScheduler *pod_scheduler, int32_t node, bool is_up)
{
    pod_placer_set_node_up(pod_scheduler->placer, node, is_up);
    pod_scheduler->needs_retry = true;
}

void pod_scheduler_request_retry(PodScheduler *pod_scheduler)
{
    pod_scheduler->needs_retry = true;
}

/* Returns the first member of `group`, with its allocation set, if it can start now. */
static WorkloadPods *try_place_first_member(const PodScheduler *pod_scheduler,
                                            UnscheduledGroup *group)
{
    WorkloadPods *first_member = g_queue_peek_head(&group->members);
    if (!first_member || first_member->workload->is_evicted)
        return nullptr;
    PodPlacementResult placement = pod_placer_find_nodes(
        pod_scheduler->placer, first_member->workload, &first_member->allocation);
    WaitReason reason;
    if (check_job_startable(pod_scheduler, first_member, placement, &reason))
        return first_member;
    if (reason != group->wait_reason)
        set_wait_reason(pod_scheduler, group, reason);
    return nullptr;
}

/* Searches the first `*group_count` groups. A group that cannot start is moved to the end of that
 * range, and `*group_count` is decremented. */
static WorkloadPods *find_oldest_startable_member(PodScheduler *pod_scheduler, int32_t *group_count)
{
    WorkloadPods *oldest_member = nullptr;
    for (int32_t i = *group_count - 1; i >= 0; i--) {
        UnscheduledGroup *group = pod_scheduler->groups.data[i];
        const WorkloadPods *first_member = g_queue_peek_head(&group->members);
        if (first_member && oldest_member &&
            first_member->workload->sequence_number > oldest_member->workload->sequence_number)
            continue;
        WorkloadPods *startable_member = try_place_first_member(pod_scheduler, group);
        if (!startable_member) {
            pod_scheduler->groups.data[i] = pod_scheduler->groups.data[--*group_count];
            pod_scheduler->groups.data[*group_count] = group;
            continue;
        }
        if (oldest_member)
            oldest_member->allocation.count = 0;
        oldest_member = startable_member;
    }
    return oldest_member;
}

static void remove_empty_groups(PodScheduler *pod_scheduler)
{
    for (int32_t i = pod_scheduler->groups.count - 1; i >= 0; i--) {
        if (pod_scheduler->groups.data[i]->members.length)
            continue;
        g_hash_table_remove(pod_scheduler->groups_by_key, pod_scheduler->groups.data[i]);
        ARRAY_SWAP_REMOVE(pod_scheduler->groups, i);
    }
}

void pod_scheduler_retry_unscheduled_workloads(PodScheduler *pod_scheduler)
{
    int32_t group_count = pod_scheduler->groups.count;
    if (!group_count || !pod_scheduler->needs_retry)
        return;
    for (WorkloadPods *oldest_member;
         !engine_has_stopped(pod_scheduler->engine) &&
         (oldest_member = find_oldest_startable_member(pod_scheduler, &group_count));) {
        remove_member_from_group(pod_scheduler, oldest_member);
        start_job(pod_scheduler, oldest_member);
    }
    pod_scheduler->needs_retry = false;
    remove_empty_groups(pod_scheduler);
}

bool pod_scheduler_is_unscheduled(const PodScheduler *pod_scheduler,
                                  const AdmittedWorkload *workload)
{
    return get_workload_pods(pod_scheduler, workload)->group != nullptr;
}

AdmittedWorkload *pod_scheduler_find_unscheduled_workload(const PodScheduler *pod_scheduler,
                                                          JobId job)
{
    return g_hash_table_lookup(pod_scheduler->unscheduled_by_job, GINT_TO_POINTER(job));
}

WaitReason pod_scheduler_get_wait_reason(const PodScheduler *pod_scheduler,
                                         const AdmittedWorkload *workload)
{
    return get_workload_pods(pod_scheduler, workload)->group->wait_reason;
}

const Allocation *pod_scheduler_get_allocation(const PodScheduler *pod_scheduler,
                                               const AdmittedWorkload *workload)
{
    return &get_workload_pods(pod_scheduler, workload)->allocation;
}

void pod_scheduler_evict_unscheduled_workload(PodScheduler *pod_scheduler,
                                              AdmittedWorkload *workload, Millis grace_period)
{
    /* Moves `workload` to a separate group, so that it does not block the other members. */
    WorkloadPods *member = get_workload_pods(pod_scheduler, workload);
    WaitReason reason = member->group->wait_reason;
    remove_member_from_group(pod_scheduler, member);
    add_member_to_group(pod_scheduler, member, reason);
    workload->termination_time =
        engine_get_time(pod_scheduler->engine) + MIN(grace_period, UNSCHEDULED_EVICTION_DELAY);
    timer_queue_set(&pod_scheduler->eviction_timers,
                    (Timer){workload->termination_time, workload->job, workload->job});
}

Millis pod_scheduler_get_next_termination_time(const PodScheduler *pod_scheduler)
{
    return timer_queue_peek_time(&pod_scheduler->eviction_timers);
}

AdmittedWorkload *pod_scheduler_pop_terminated_workload(PodScheduler *pod_scheduler, Millis now)
{
    if (timer_queue_peek_time(&pod_scheduler->eviction_timers) > now)
        return nullptr;
    pod_scheduler->needs_retry = true;
    return pod_scheduler_find_unscheduled_workload(
        pod_scheduler, timer_queue_pop(&pod_scheduler->eviction_timers));
}
