/* Run:ai, by the rules of its open-source scheduler KAI. In KAI's terms, GangQueue.quota is the
 * deserved quota, `capability` the limit, and `weight` the over-quota weight. */
#include "policies/common/surplus_division.h"
#include "policies/common/usage_tracker.h"
#include "policies/gang/gang_preset.h"

#include <math.h>

typedef struct {
    GangQueueSettings queues;
    double k_value; /* see surplus_division.h */
    Millis usage_window, update_interval, notice;
    int32_t min_non_preemptible_priority;
} RunaiSettings;

static const Setting QUEUE_SETTINGS[] = {
    QUEUE_PRIORITY_SETTING("higher-priority queues receive surplus GPUs first"),
    {FIELD_SETTING(GangQueueConfig, reclaim_min_runtime, SETTING_DURATION),
     .help = "overrides the policy-wide value"},
    {FIELD_SETTING(GangQueueConfig, preempt_min_runtime, SETTING_DURATION),
     .help = "overrides the policy-wide value"},
    {},
};

static const Setting SETTINGS[] = {
    {.key = "history",
     .type = SETTING_NUMBER,
     .offset = offsetof(RunaiSettings, k_value),
     .default_value = "1",
     .help = "influence of past usage on a team's weight; 0 disables it",
     .max = 1e6},
    {.key = "window",
     .type = SETTING_DURATION,
     .offset = offsetof(RunaiSettings, usage_window),
     .default_value = "7d",
     .help = "sliding window for past usage",
     .min = 1},
    {.key = "review",
     .type = SETTING_DURATION,
     .offset = offsetof(RunaiSettings, update_interval),
     .default_value = "5m",
     .help = "share update interval when no other event occurs",
     .min = 1},
    {.key = "reclaim_min_runtime",
     .type = SETTING_DURATION,
     .offset = offsetof(RunaiSettings, queues.defaults.reclaim_min_runtime),
     .default_value = "0",
     .help = "minimum run time before preemption by another team"},
    {.key = "preempt_min_runtime",
     .type = SETTING_DURATION,
     .offset = offsetof(RunaiSettings, queues.defaults.preempt_min_runtime),
     .default_value = "0",
     .help = "minimum run time before preemption by the same team"},
    {.key = "unpreemptible_from",
     .type = SETTING_INTEGER,
     .offset = offsetof(RunaiSettings, min_non_preemptible_priority),
     .default_value = "100",
     .help = "minimum priority of non-preemptible jobs, which cannot borrow",
     .min = -INT32_MAX},
    NOTICE_SETTING(RunaiSettings, "30s"),
    QUEUES_SETTING(QUEUE_SETTINGS),
    {},
};

typedef struct {
    const RunaiSettings *settings;
    const Scenario *scenario;
    QueueTree *tree;
    LimitTracker *limits;
    UsageTracker usage;             /* by team */
    QueueShares unsatisfied_shares; /* scratch */
} RunaiPolicy;

static void *create_policy(const GangPolicyContext *context)
{
    const Scenario *scenario = context->scenario;
    RunaiPolicy *policy = g_new(RunaiPolicy, 1);
    *policy = (RunaiPolicy){.settings = context->settings,
                            .scenario = scenario,
                            .tree = context->tree,
                            .limits = context->limits};
    usage_tracker_init(&policy->usage, scenario->teams.count, 0, policy->settings->usage_window);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        policy->limits->teams[team].max_non_preemptible_cap =
            (int64_t)team_get_max_limit(scenario, team, LIMIT_QUOTA);
    return policy;
}

static void destroy_policy(void *self)
{
    RunaiPolicy *policy = self;
    usage_tracker_clear(&policy->usage);
    ARRAY_FREE(policy->unsatisfied_shares);
    g_free(policy);
}

static void charge_job(void *self, JobId job, int32_t gpus, Millis now)
{
    RunaiPolicy *policy = self;
    FOR_EACH_TEAM_TO_ROOT (team, policy->scenario, policy->scenario->trace.jobs.data[job].team)
        usage_tracker_charge(&policy->usage, team, gpus, now);
}

/* Divides `parent_gpus` among the descendants of the queue `parent`. */
static void compute_fair_shares(RunaiPolicy *policy, int32_t parent, double parent_gpus, Millis now)
{
    GangQueue *queues = policy->tree->queues;
    double surplus_gpus = parent_gpus;
    policy->unsatisfied_shares.count = 0;
    FOR_EACH (team, queues[parent].children) {
        GangQueue *queue = &queues[*team];
        double request = MIN((double)queue->request, queue->capability);
        queue->fair_share = MIN(queue->quota, request);
        surplus_gpus -= queue->fair_share;
        if (queue->fair_share < request)
            ARRAY_PUSH(policy->unsatisfied_shares, ((QueueShare){.queue = *team,
                                                                 .priority = queue->config.priority,
                                                                 .requested_gpus = request,
                                                                 .over_quota_weight = queue->weight,
                                                                 .fair_share = queue->fair_share}));
    }
    if (surplus_gpus > 0) {
        FOR_EACH (share, policy->unsatisfied_shares)
            share->usage = usage_tracker_get(&policy->usage, share->queue, now) /
                           (double)policy->scenario->cluster.gpus;
        surplus_divide_in_whole_gpus(&policy->unsatisfied_shares, surplus_gpus,
                                     policy->settings->k_value);
        FOR_EACH (share, policy->unsatisfied_shares)
            queues[share->queue].fair_share = share->fair_share;
    }
    FOR_EACH (team, queues[parent].children)
        if (queues[*team].children.count)
            compute_fair_shares(policy, *team, queues[*team].fair_share, now);
}

static void open_session(void *self, int64_t total_gpus, GangClock *clock)
{
    RunaiPolicy *policy = self;
    const QueueTree *tree = policy->tree;
    for (int32_t team = 0; team < tree->root; team++)
        limit_tracker_set_non_preemptible_cap(policy->limits, team,
                                              (int64_t)tree->queues[team].quota);
    compute_fair_shares(policy, tree->root, (double)total_gpus, clock->now);
    Millis interval = policy->settings->update_interval;
    if (policy->settings->k_value > 0)
        gang_clock_request_wakeup(clock, (clock->now / interval + 1) * interval);
}

/* The GPUs that `queue` retains against a reclaim that only restores fair shares. */
static double get_allocatable_share(const GangQueue *queue)
{
    return MIN(MAX(queue->quota, queue->fair_share), queue->capability);
}

/* The ratio of allocated to allocatable GPUs, after the allocation of `added_gpus`. */
static double get_dominant_share(const GangQueue *queue, int32_t added_gpus)
{
    constexpr double ZERO_SHARE_PENALTY = 1000;
    double allocated_gpus = (double)(queue->allocated + added_gpus);
    double allocatable_gpus = get_allocatable_share(queue);
    return allocatable_gpus > 0 ? allocated_gpus / allocatable_gpus
                                : allocated_gpus * ZERO_SHARE_PENALTY;
}

static int compare_queues(const GangQueue *a, int32_t a_gpus, const GangQueue *b, int32_t b_gpus)
{
    const double criteria[][2] = {
        {(double)a->allocated > a->fair_share, (double)b->allocated > b->fair_share},
        {!gang_queue_fits_quota(a, a_gpus), !gang_queue_fits_quota(b, b_gpus)},
        {b->config.priority, a->config.priority},
        {get_allocatable_share(a) == 0, get_allocatable_share(b) == 0},
        {get_dominant_share(a, a_gpus), get_dominant_share(b, b_gpus)},
        {get_dominant_share(a, 0), get_dominant_share(b, 0)},
        {get_allocatable_share(a), get_allocatable_share(b)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(criteria); i++)
        if (criteria[i][0] != criteria[i][1])
            return compare_ascending(criteria[i][0], criteria[i][1]);
    return 0;
}

static double get_unused_share(const GangQueue *queue)
{
    return queue->fair_share - (double)queue->allocated;
}

/* Combines KAI's two reclaim strategies. MaintainFairShare reclaims the GPUs above the allocatable
 * share. GuaranteeDeservedQuota reclaims the GPUs above the quota, for a reclaimer within quota. */
static double get_excess_gpus(const QueueTree *tree, const EquivalenceClass *reclaimer,
                              int32_t team)
{
    int32_t reclaimer_team = get_class_team(reclaimer);
    queue_tree_ascend_to_siblings(tree, &team, &reclaimer_team);
    const GangQueue *reclaimee_queue = &tree->queues[team];
    double retained_gpus = get_allocatable_share(reclaimee_queue);
    if (gang_queue_fits_quota(&tree->queues[reclaimer_team], get_class_min_gpus(reclaimer)))
        retained_gpus = MIN(retained_gpus, reclaimee_queue->quota);
    return (double)reclaimee_queue->allocated - retained_gpus;
}

/* If the reclaimer's subtree would exceed its fair share, its ratio of allocated GPUs to fair
 * share must be lower than that of the sibling subtree from which it reclaims. */
static bool validate_reclaim(const QueueTree *tree, const EquivalenceClass *reclaimer, int32_t team)
{
    int32_t reclaimer_team = get_class_team(reclaimer);
    queue_tree_ascend_to_siblings(tree, &team, &reclaimer_team);
    const GangQueue *reclaimee_queue = &tree->queues[team];
    const GangQueue *reclaimer_queue = &tree->queues[reclaimer_team];
    double reclaimer_gpus = (double)(reclaimer_queue->allocated + get_class_min_gpus(reclaimer));
    return reclaimer_gpus <= reclaimer_queue->fair_share || reclaimee_queue->fair_share == 0 ||
           reclaimer_gpus * reclaimee_queue->fair_share <
               (double)reclaimee_queue->allocated * reclaimer_queue->fair_share;
}

static char *describe_job(const void *self, GangCandidate candidate)
{
    const RunaiPolicy *policy = self;
    return queue_tree_describe_job(policy->tree, candidate.pending_class, "fair share");
}

static const GangPolicyOps POLICY = {.create = create_policy,
                                     .destroy = destroy_policy,
                                     .charge_job = charge_job,
                                     .describe_job = describe_job,
                                     .open_session = open_session,
                                     .compare_queues = compare_queues,
                                     .get_unused_share = get_unused_share,
                                     .get_excess_gpus = get_excess_gpus,
                                     .validate_reclaim = validate_reclaim};

static GangConfig build_config(const void *preset_settings)
{
    const RunaiSettings *settings = preset_settings;
    return (GangConfig){.reclaim_scope = EVICT_GANGS,
                        .preempt_scope = EVICT_GANGS,
                        .notice = settings->notice,
                        .min_non_preemptible_priority = settings->min_non_preemptible_priority,
                        .quota_enforcement = QUOTA_ON_NON_PREEMPTIBLE,
                        .lends_quota = true};
}

static void lint_job_priorities(const void *settings, FileLocation location, Scenario *scenario)
{
    int32_t min_priority = ((const RunaiSettings *)settings)->min_non_preemptible_priority;
    int64_t job_count = 0;
    FOR_EACH (job, scenario->trace.jobs)
        job_count +=
            job->priority >= min_priority && scenario->classes.data[job->job_class].preemptible;
    if (job_count)
        scenario_add_warning(
            scenario, "unpreemptible-by-priority", location,
            "%s job%s in preemptible classes cannot borrow or be preempted, because of a priority "
            "of %d or more; set unpreemptible_from to change this threshold",
            format_count(job_count).text, job_count == 1 ? "" : "s", min_priority);
}

static void suggest_fixes(const FixContext *context)
{
    const RunaiSettings *settings = context->policy;
    PromiseKind kind = context->promise->kind;
    if (kind == PROMISE_FLOOR || kind == PROMISE_SERVED || kind == PROMISE_WAIT) {
        const char *reason = "a borrower is protected for longer than the promise allows";
        if (settings->queues.defaults.reclaim_min_runtime)
            preset_suggest_setting(context, "reclaim_min_runtime", "0", reason);
        if (settings->queues.defaults.preempt_min_runtime)
            preset_suggest_setting(context, "preempt_min_runtime", "0", reason);
        if (settings->queues.by_team)
            preset_suggest_setting(context, "queues", "null",
                                   "per-queue settings can delay or prevent reclaim");
    }
    if (kind == PROMISE_EVICTIONS) {
        const char *reason = "a job can be preempted again as soon as it resumes";
        for (Millis min_runtime = HOUR; min_runtime <= 16 * HOUR; min_runtime *= 4) {
            ShortString value = serialize_duration(min_runtime);
            preset_suggest_setting(context, "reclaim_min_runtime", value.text, reason);
            preset_suggest_setting(context, "preempt_min_runtime", value.text, reason);
        }
    }
    if ((kind == PROMISE_EVICTIONS || kind == PROMISE_DELIVERED) && settings->k_value > 0)
        preset_suggest_setting(context, "history", "0",
                               "fair shares keep changing with past usage");
}

const GangPreset RUNAI_PRESET = {
    .preset = {"runai", "deserved quota, plus surplus divided by weight and past usage", SETTINGS},
    .settings_size = sizeof(RunaiSettings),
    .policy = &POLICY,
    .build_config = build_config,
    .lint = lint_job_priorities,
    .suggest_fixes = suggest_fixes,
};
