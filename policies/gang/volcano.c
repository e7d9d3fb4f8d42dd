/* Volcano with its gang and priority plugins, and either the proportion or the capacity plugin.
 * GangQueue.fair_share is what Volcano calls `deserved`. The proportion plugin derives `deserved`
 * from the weights and enforces it as a cap; the capacity plugin takes `deserved` from the team's
 * quota. */
#include "policies/gang/gang_preset.h"

#include <math.h>

/* Volcano's tolerance for comparing resource amounts, in GPUs. */
constexpr double GPU_TOLERANCE = 1e-4;

typedef enum { VOLCANO_PROPORTION, VOLCANO_CAPACITY } VolcanoPlugin;

typedef struct {
    GangQueueSettings queues;
    VolcanoPlugin plugin;
    EvictionScope reclaim, preempt;
    Millis notice;
} VolcanoSettings;

static const char *const PLUGIN_NAMES[] = {"proportion", "capacity", nullptr};
static const char *const EVICTION_SCOPE_NAMES[] = {"none", "pods", "gangs", nullptr};

static const Setting QUEUE_SETTINGS[] = {
    QUEUE_PRIORITY_SETTING("higher-priority queues are scheduled first and reclaimed from last"),
    {.key = "reclaimable",
     .type = SETTING_BOOL,
     .offset = offsetof(GangQueueConfig, is_reclaimable),
     .help = "if false, other teams cannot reclaim from this queue"},
    {},
};

static const Setting SETTINGS[] = {
    {FIELD_SETTING(VolcanoSettings, plugin, SETTING_CHOICE), .default_value = "proportion",
     .help = "proportion caps queues at their shares; capacity lends idle quota",
     .choices = PLUGIN_NAMES},
    {FIELD_SETTING(VolcanoSettings, reclaim, SETTING_CHOICE), .default_value = "gangs",
     .help = "victims in other teams: gangs, pods (above a job's minimum) or none",
     .choices = EVICTION_SCOPE_NAMES},
    {FIELD_SETTING(VolcanoSettings, preempt, SETTING_CHOICE), .default_value = "none",
     .help = "lower-priority victims in the same team: gangs, pods or none",
     .choices = EVICTION_SCOPE_NAMES},
    NOTICE_SETTING(VolcanoSettings, "30s"),
    QUEUES_SETTING(QUEUE_SETTINGS),
    {},
};

typedef struct {
    double real_capability; /* at most the parent's GPUs minus the siblings' guarantees */
    bool is_satisfied;      /* the queue is excluded from further rounds of the division */
} VolcanoQueueAttributes;

typedef struct {
    VolcanoPlugin plugin;
    QueueTree *tree;
    LimitTracker *limits;
    VolcanoQueueAttributes attributes[]; /* by team */
} VolcanoPolicy;

/* Sets `real_capability` for the descendants of the queue `parent`, which may use `parent_gpus` in
 * total. */
static void compute_real_capabilities(VolcanoPolicy *policy, int32_t parent, double parent_gpus)
{
    const GangQueue *queues = policy->tree->queues;
    double total_guarantee = 0;
    FOR_EACH (team, queues[parent].children)
        total_guarantee += queues[*team].guarantee;
    FOR_EACH (team, queues[parent].children) {
        const GangQueue *queue = &queues[*team];
        double real_capability =
            MIN(MAX(parent_gpus - total_guarantee, 0) + queue->guarantee, queue->capability);
        policy->attributes[*team].real_capability = real_capability;
        if (queue->children.count)
            compute_real_capabilities(policy, *team, real_capability);
    }
}

static bool has_scheduled_floors_or_ceilings(const Scenario *scenario)
{
    FOR_EACH (team, scenario->teams)
        if (team->limit_schedules[LIMIT_FLOOR] || team->limit_schedules[LIMIT_CEILING])
            return true;
    return false;
}

static void *create_policy(const GangPolicyContext *context)
{
    const Scenario *scenario = context->scenario;
    VolcanoPolicy *policy =
        g_malloc0(sizeof *policy + scenario->teams.count * sizeof *policy->attributes);
    policy->plugin = ((const VolcanoSettings *)context->settings)->plugin;
    policy->tree = context->tree;
    policy->limits = context->limits;
    if (has_scheduled_floors_or_ceilings(scenario))
        return policy;
    /* With constant limits, a real capability is at its maximum when all nodes are in service. */
    compute_real_capabilities(policy, policy->tree->root, (double)scenario->cluster.gpus);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        if (!scenario->teams.data[team].has_children)
            policy->limits->teams[team].max_cap = (int64_t)policy->attributes[team].real_capability;
    return policy;
}

/* A cap of `total_gpus` or more is removed, so that a job that exceeds it is reported as pending
 * for capacity instead of for `reason`. */
static void set_queue_cap(VolcanoPolicy *policy, int32_t team, double gpus, int64_t total_gpus,
                          WaitReason reason)
{
    int64_t cap = (int64_t)(gpus + GPU_TOLERANCE);
    limit_tracker_set_cap(policy->limits, team, cap < total_gpus ? cap : UNLIMITED, reason);
}

/* Divides `remaining_gpus` by weight among the unsatisfied queues. Returns the GPUs assigned. */
static double divide_by_weight(VolcanoPolicy *policy, double remaining_gpus)
{
    GangQueue *queues = policy->tree->queues;
    const IndexArray *teams = &queues[policy->tree->root].children;
    double total_weight = 0, assigned_gpus = 0;
    FOR_EACH (team, *teams)
        total_weight += policy->attributes[*team].is_satisfied ? 0 : queues[*team].weight;
    FOR_EACH (team, *teams) {
        GangQueue *queue = &queues[*team];
        VolcanoQueueAttributes *attributes = &policy->attributes[*team];
        if (attributes->is_satisfied)
            continue;
        double old_deserved = queue->fair_share, request = (double)queue->request;
        double increment = total_weight > 0 ? remaining_gpus * queue->weight / total_weight : 0;
        double max_deserved = MIN(attributes->real_capability, request);
        double deserved = MAX(MIN(old_deserved + increment, max_deserved), queue->guarantee);
        queue->fair_share = deserved;
        attributes->is_satisfied = request <= deserved || deserved == old_deserved;
        assigned_gpus += deserved - old_deserved;
    }
    return assigned_gpus;
}

static void open_proportion_session(VolcanoPolicy *policy, int64_t total_gpus)
{
    GangQueue *queues = policy->tree->queues;
    const IndexArray *teams = &queues[policy->tree->root].children;
    FOR_EACH (team, *teams) {
        queues[*team].fair_share = 0;
        policy->attributes[*team].is_satisfied = !queues[*team].request;
    }
    double remaining_gpus = (double)total_gpus;
    while (remaining_gpus > GPU_TOLERANCE) {
        double assigned_gpus = divide_by_weight(policy, remaining_gpus);
        if (assigned_gpus <= 0)
            break;
        remaining_gpus -= assigned_gpus;
    }
    FOR_EACH (team, *teams)
        set_queue_cap(policy, *team, queues[*team].fair_share, total_gpus, REASON_QUOTA);
}

static void open_capacity_session(VolcanoPolicy *policy, int64_t total_gpus)
{
    for (int32_t team = 0; team < policy->tree->root; team++) {
        GangQueue *queue = &policy->tree->queues[team];
        double real_capability = policy->attributes[team].real_capability;
        queue->fair_share = MAX(MIN(queue->quota, real_capability), queue->guarantee);
        queue->min_allocated = (int64_t)queue->guarantee;
        set_queue_cap(policy, team, real_capability, total_gpus, REASON_FLOORS);
    }
}

static void open_session(void *self, int64_t total_gpus, GangClock *)
{
    VolcanoPolicy *policy = self;
    compute_real_capabilities(policy, policy->tree->root, (double)total_gpus);
    if (policy->plugin == VOLCANO_PROPORTION)
        open_proportion_session(policy, total_gpus);
    else
        open_capacity_session(policy, total_gpus);
}

/* Volcano's `share`: allocated divided by deserved. */
static double get_share(const GangQueue *queue)
{
    return queue->fair_share > 0 ? (double)queue->allocated / queue->fair_share : 1;
}

static int compare_queues(const GangQueue *a, int32_t, const GangQueue *b, int32_t)
{
    if (a->config.priority != b->config.priority)
        return compare_ascending(b->config.priority, a->config.priority);
    int comparison = compare_ascending(get_share(a), get_share(b));
    return comparison ? comparison : (b->fair_share > 0) - (a->fair_share > 0);
}

static double get_unused_share(const GangQueue *queue)
{
    return queue->fair_share + GPU_TOLERANCE - (double)queue->allocated;
}

static double get_excess_gpus(const QueueTree *tree, const EquivalenceClass *, int32_t team)
{
    return -get_unused_share(&tree->queues[team]);
}

static char *describe_job(const void *self, GangCandidate candidate)
{
    const VolcanoPolicy *policy = self;
    return queue_tree_describe_job(policy->tree, candidate.pending_class, "deserved");
}

static const GangPolicyOps POLICY = {.create = create_policy,
                                     .destroy = g_free,
                                     .describe_job = describe_job,
                                     .open_session = open_session,
                                     .compare_queues = compare_queues,
                                     .get_unused_share = get_unused_share,
                                     .get_excess_gpus = get_excess_gpus};

static GangConfig build_config(const void *preset_settings)
{
    const VolcanoSettings *settings = preset_settings;
    return (GangConfig){.reclaim_scope = settings->reclaim,
                        .preempt_scope = settings->preempt,
                        .notice = settings->notice,
                        .min_non_preemptible_priority = INT64_MAX,
                        .has_flat_queues = settings->plugin == VOLCANO_PROPORTION,
                        .lends_quota = settings->plugin == VOLCANO_CAPACITY,
                        .reserves_floors = true};
}

static void lint_job_sizes(const void *settings, FileLocation location, Scenario *scenario)
{
    if (((const VolcanoSettings *)settings)->plugin != VOLCANO_PROPORTION)
        return;
    g_autofree double *cluster_fractions = g_new(double, scenario->teams.count);
    compute_team_fractions(scenario, 0, cluster_fractions);
    int64_t oversized_count = 0;
    JobId first_oversized_job = NONE;
    for (JobId job_id = 0; job_id < scenario->trace.jobs.count; job_id++) {
        const Job *job = &scenario->trace.jobs.data[job_id];
        double deserved = cluster_fractions[job->team] * (double)scenario->cluster.gpus;
        int32_t gpus = job_get_min_gpus(scenario, job);
        if (gpus <= deserved + GPU_TOLERANCE || gpus <= scenario->teams.data[job->team].floor)
            continue;
        if (oversized_count++ == 0)
            first_oversized_job = job_id;
    }
    IdBuffer id_buffer;
    if (oversized_count)
        scenario_add_warning(
            scenario, "job-beyond-share", location,
            "%s job%s larger than its team's share, and can start only while "
            "other teams request less than their shares; two such jobs can block "
            "each other on an empty cluster; the first is job %s",
            format_count(oversized_count).text, oversized_count == 1 ? " is" : "s are each",
            trace_format_job_id(&scenario->trace, first_oversized_job, &id_buffer));
}

static void suggest_fixes(const FixContext *context)
{
    const VolcanoSettings *settings = context->policy;
    PromiseKind kind = context->promise->kind;
    if (kind == PROMISE_CEILING || kind == PROMISE_NOTICE || kind == PROMISE_RESUME)
        return;
    if (kind == PROMISE_EVICTIONS) {
        preset_suggest_setting(context, "reclaim", "pods",
                               "whole gangs can be preempted repeatedly");
        return;
    }
    if (settings->reclaim != EVICT_GANGS)
        preset_suggest_setting(context, "reclaim", "gangs",
                               "whole gangs are never reclaimed from other teams");
    if (settings->plugin == VOLCANO_PROPORTION)
        preset_suggest_setting(context, "plugin", "capacity",
                               "a team is capped at its weighted share, even when GPUs are idle");
    if (settings->preempt != EVICT_GANGS)
        preset_suggest_setting(context, "preempt", "gangs",
                               "a job never preempts lower-priority gangs in its own team");
}

const GangPreset VOLCANO_PRESET = {
    .preset = {"volcano", "gang scheduling with weighted queues that reclaim from each other",
               SETTINGS},
    .settings_size = sizeof(VolcanoSettings),
    .policy = &POLICY,
    .build_config = build_config,
    .lint = lint_job_sizes,
    .suggest_fixes = suggest_fixes,
};
