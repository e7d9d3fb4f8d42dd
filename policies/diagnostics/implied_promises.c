#include "policies/diagnostics/implied_promises.h"

#include "sim/engine/checkpoint.h"

/* The deadline of a floor promise is the scenario's maximum reclaim delay plus this margin. */
constexpr Millis FLOOR_DEADLINE_MARGIN = MINUTE;
/* The maximum duration for which later jobs may overtake a pending job. */
constexpr Millis STARVATION_THRESHOLD = DAY;
/* The fraction by which a team may exceed its budget. */
constexpr double BUDGET_TOLERANCE = 0.1;

typedef struct {
    const PolicyCapabilities *capabilities;
    const ConfigNode *root;
    Scenario *scenario;
} PromiseDerivationContext;

static Promise make_implied_promise(PromiseKind promise_kind, FileLocation location)
{
    Promise promise = promise_make(promise_kind, location);
    promise.is_implied = true;
    return promise;
}

/* Returns an implied promise whose source location is `policy.<key>`. */
static Promise make_policy_promise(const PromiseDerivationContext *context,
                                   PromiseKind promise_kind, const char *key)
{
    return make_implied_promise(promise_kind,
                                config_get_location(context->root, "policy", key, nullptr));
}

static Millis get_class_notice(const PromiseDerivationContext *context, const JobClass *job_class)
{
    Job job = {.job_class = (int32_t)(job_class - context->scenario->classes.data)};
    return policy_get_notice(context->capabilities, context->scenario, &job);
}

/* Returns the maximum finite time for which any class or job waits for its preferred locality. */
static Millis find_max_locality_timeout(const Scenario *scenario)
{
    Millis max_timeout = 0;
    FOR_EACH (job_class, scenario->classes)
        if (job_class->locality != LOCALITY_ANY && job_class->locality_wait != NEVER)
            max_timeout = MAX(max_timeout, job_class->locality_wait);
    FOR_EACH (job, scenario->trace.jobs)
        if (job_get_locality_timeout(scenario, job) != NEVER)
            max_timeout = MAX(max_timeout, job_get_locality_timeout(scenario, job));
    return max_timeout;
}

/* Returns the maximum time to reclaim GPUs by preemption. The notice counts twice, because the
 * first victims may already be terminating on behalf of another job. */
static Millis compute_max_reclaim_time(const PromiseDerivationContext *context)
{
    if (!policy_can_preempt(context->capabilities, context->scenario))
        return 0;
    Millis max_notice = 0, max_protected_runtime = context->capabilities->max_protected_runtime;
    FOR_EACH (job_class, context->scenario->classes)
        if (job_class->preemptible) {
            max_notice = MAX(max_notice, get_class_notice(context, job_class));
            max_protected_runtime = MAX(max_protected_runtime, job_class->protected_runtime);
        }
    FOR_EACH (attributes, context->scenario->trace.attributes) {
        max_notice =
            MAX(max_notice, context->capabilities->has_notice_period ? attributes->grace : 0);
        max_protected_runtime = MAX(max_protected_runtime, attributes->protected_runtime);
    }
    return max_protected_runtime + 2 * max_notice;
}

/* Adds a promise for the floor, quota or ceiling of `team` or `job_class`, if that limit is set.
 * Exactly one of `team` and `job_class` is NONE. `gpu_source` is a GPUS_OF_ constant. */
static void add_limit_promise(const PromiseDerivationContext *context, int32_t team,
                              int32_t job_class, int32_t gpu_source, Millis deadline)
{
    const Scenario *scenario = context->scenario;
    Promise promise = make_implied_promise(
        gpu_source == GPUS_OF_CEILING ? PROMISE_CEILING : PROMISE_FLOOR, (FileLocation){});
    promise.team = team;
    promise.job_class = job_class;
    promise.gpus = gpu_source;
    promise.within = deadline;
    LimitKind limit_kind = promise_get_limit_kind(&promise);
    promise.location = config_get_location(context->root, team != NONE ? "teams" : "classes",
                                           team != NONE ? scenario->teams.data[team].name
                                                        : scenario->classes.data[job_class].name,
                                           nullptr);
    const ValueSchedule *schedule =
        team != NONE ? scenario->teams.data[team].limit_schedules[limit_kind]
                     : scenario->classes.data[job_class].limit_schedules[limit_kind];
    double max_limit = promise_get_max_limit(scenario, &promise);
    if (schedule || (limit_kind == LIMIT_CEILING ? max_limit < UNLIMITED : max_limit > 0))
        scenario_add_promise(context->scenario, promise);
}

static void add_limit_promises(const PromiseDerivationContext *context)
{
    Scenario *scenario = context->scenario;
    Millis deadline = MIN(compute_max_reclaim_time(context) + find_max_locality_timeout(scenario) +
                              FLOOR_DEADLINE_MARGIN,
                          MAX_SIM_TIME);
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        add_limit_promise(context, team, NONE, GPUS_OF_FLOOR, deadline);
        if (context->capabilities->lends_quota)
            add_limit_promise(context, team, NONE, GPUS_OF_QUOTA, deadline);
        add_limit_promise(context, team, NONE, GPUS_OF_CEILING, 0);
        if (!team_has_budget(scenario, team))
            continue;
        Promise budget_promise = make_implied_promise(
            PROMISE_BUDGET,
            config_get_location(context->root, "teams", scenario->teams.data[team].name, nullptr));
        budget_promise.team = team;
        budget_promise.fraction = BUDGET_TOLERANCE;
        scenario_add_promise(scenario, budget_promise);
    }
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++) {
        add_limit_promise(context, NONE, job_class, GPUS_OF_FLOOR, deadline);
        add_limit_promise(context, NONE, job_class, GPUS_OF_CEILING, 0);
    }
}

/* Adds one promise for all jobs or, if the minimum notice of any preemptible class differs from
 * the policy's notice, one promise for each preemptible class. */
static void add_notice_promises(const PromiseDerivationContext *context)
{
    Scenario *scenario = context->scenario;
    g_autofree Millis *min_notices = g_new0(Millis, scenario->classes.count);
    for (int32_t i = 0; i < scenario->classes.count; i++)
        min_notices[i] = get_class_notice(context, &scenario->classes.data[i]);
    FOR_EACH (job, scenario->trace.jobs) {
        Millis grace_period = trace_get_attributes(&scenario->trace, job)->grace;
        if (grace_period != UNSET)
            min_notices[job->job_class] = MIN(min_notices[job->job_class], grace_period);
    }
    Promise promise =
        make_policy_promise(context, PROMISE_NOTICE, context->capabilities->preemption_key);
    promise.min_notice = context->capabilities->notice;
    bool is_uniform = true;
    for (int32_t i = 0; i < scenario->classes.count; i++)
        is_uniform &=
            !scenario->classes.data[i].preemptible || min_notices[i] == promise.min_notice;
    if (is_uniform)
        scenario_add_promise(scenario, promise);
    for (int32_t i = 0; !is_uniform && i < scenario->classes.count; i++) {
        promise.job_class = i;
        promise.min_notice = min_notices[i];
        if (scenario->classes.data[i].preemptible && min_notices[i] > 0)
            scenario_add_promise(scenario, promise);
    }
}

/* Returns the maximum interval between periodic checkpoints, or NEVER if any job writes none. The
 * first iteration covers a job with default attributes, since the trace may be empty. */
static Millis find_max_checkpoint_interval(const Scenario *scenario)
{
    Millis max_interval = 0;
    for (JobId job = NONE; job < scenario->trace.jobs.count; job++) {
        const Job *job_spec = job == NONE ? &(Job){.gpus = 1} : &scenario->trace.jobs.data[job];
        Millis interval = checkpoint_resolve_params(scenario, job_spec, 1).interval;
        max_interval = MAX(max_interval, interval ? interval : NEVER);
    }
    return max_interval;
}

/* If every job writes a checkpoint during its notice, the maximum lost work is 0. Otherwise it is
 * one checkpoint interval. */
static void add_resume_promise(const PromiseDerivationContext *context)
{
    bool all_checkpoint_on_notice =
        context->capabilities->has_notice_period && context->scenario->checkpoint.heeds_notice == 1;
    Promise promise =
        make_policy_promise(context, PROMISE_RESUME, context->capabilities->preemption_key);
    promise.max_lost_work =
        all_checkpoint_on_notice ? 0 : find_max_checkpoint_interval(context->scenario);
    if (!context->capabilities->cancels_preempted_jobs && promise.max_lost_work != NEVER)
        scenario_add_promise(context->scenario, promise);
}

void add_implied_limit_promises(const PolicyCapabilities *capabilities, const ConfigNode *root,
                                Scenario *scenario)
{
    add_limit_promises(&(PromiseDerivationContext){capabilities, root, scenario});
}

void add_implied_promises(const PolicyCapabilities *capabilities, const ConfigNode *root,
                          Scenario *scenario)
{
    PromiseDerivationContext context = {capabilities, root, scenario};
    add_limit_promises(&context);
    if (policy_can_preempt(capabilities, scenario)) {
        if (capabilities->has_notice_period)
            add_notice_promises(&context);
        add_resume_promise(&context);
        scenario_add_promise(scenario, make_policy_promise(&context, PROMISE_EVICTIONS,
                                                           capabilities->preemption_key));
    }
    Promise starvation_promise =
        make_policy_promise(&context, PROMISE_OVERTAKEN, capabilities->order_key);
    starvation_promise.max_overtaken_time = STARVATION_THRESHOLD;
    scenario_add_promise(scenario, starvation_promise);
}
