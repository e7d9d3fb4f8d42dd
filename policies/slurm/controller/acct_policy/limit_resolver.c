#include "policies/slurm/controller/acct_policy/limit_resolver.h"

#include "policies/slurm/controller/acct_policy/acct_policy.h"
#include "policies/slurm/controller/acct_policy/limit_spec.h"

#include <math.h>

/* The usage that a per-job limit is compared with. */
static const UsedLimits ZERO_USAGE;

struct LimitResolver {
    const SlurmConfig *config;
    const Scenario *scenario;
    UsedLimitsTable *used_limits;
    LimitSpecArray specs; /* the limits that any owner sets */
};

/* The value that one association, QOS or team sets for a limit. */
typedef struct {
    LimitSpec spec;
    int64_t value;
    LimitOwnerType owner_type;
    int32_t owner;
} ConfiguredLimit;

typedef void (*ApplyLimitFn)(const LimitResolver *self, JobDetails *details,
                             ConfiguredLimit configured_limit, Millis time_limit);

LimitResolver *limit_resolver_new(const SlurmConfig *config, const Scenario *scenario,
                                  UsedLimitsTable *used_limits)
{
    LimitResolver *self = g_new(LimitResolver, 1);
    *self = (LimitResolver){config, scenario, used_limits, limit_spec_list_enforced_limits(config)};
    return self;
}

void limit_resolver_free(LimitResolver *self)
{
    ARRAY_FREE(self->specs);
    g_free(self);
}

bool limit_resolver_depends_on_time_limit(const LimitResolver *self)
{
    return used_limits_table_has_run_mins(self->used_limits) ||
           (used_limits_table_has_budgets(self->used_limits) && self->config->enforces_safe_limits);
}

static UsedLimitsKey make_counter_key(const LimitResolver *self, const JobDetails *details,
                                      ConfiguredLimit configured_limit)
{
    LimitScope scope = configured_limit.spec.scope;
    UsedLimitsKey key = {configured_limit.owner_type, configured_limit.owner, scope, NONE};
    if (configured_limit.owner_type == LIMIT_OWNER_ASSOC && scope != SCOPE_GROUP)
        key = (UsedLimitsKey){LIMIT_OWNER_ASSOC, details->association, SCOPE_GROUP, NONE};
    else if (configured_limit.owner_type == LIMIT_OWNER_TEAM)
        key.member = slurm_get_job(self->scenario, details->sample_job)->user;
    else if (scope == SCOPE_USER)
        key.member = details->user_id;
    else if (scope != SCOPE_GROUP)
        key.member = self->config->associations.data[details->association].parent;
    return key;
}

/* Adds the counters of `configured_limit` to details->used_limits, once, and returns them. */
static const UsedLimits *attach_counters(const LimitResolver *self, JobDetails *details,
                                         ConfiguredLimit configured_limit)
{
    UsedLimits *used_counters =
        used_limits_table_get(self->used_limits, make_counter_key(self, details, configured_limit));
    if (configured_limit.spec.type == LIMIT_SPEC_TRES && configured_limit.spec.tres == TRES_NODE &&
        !used_counters->node_job_counts)
        used_counters->node_job_counts = g_new0(int32_t, self->config->nodes.count);
    FOR_EACH (attached_counters, details->used_limits)
        if (*attached_counters == used_counters)
            return used_counters;
    ARRAY_PUSH(details->used_limits, used_counters);
    return used_counters;
}

/* Calls `apply_limit` for each owner whose value for `spec` is in effect. Jobs still count against
 * an overridden limit, because it may be in effect for other jobs. */
static void apply_effective_limits(const LimitResolver *self, JobDetails *details, LimitSpec spec,
                                   ApplyLimitFn apply_limit, Millis time_limit)
{
    bool is_overridden = false;
    for (int i = 0; i < 2 && details->qos_order[i] != NONE; i++) {
        int32_t qos = details->qos_order[i];
        ConfiguredLimit configured_limit = {
            spec, limit_spec_get_value(spec, &self->config->qos.data[qos].limits), LIMIT_OWNER_QOS,
            qos};
        if (configured_limit.value == NO_LIMIT)
            continue;
        if (!is_overridden)
            apply_limit(self, details, configured_limit, time_limit);
        else if (spec.scope != SCOPE_JOB)
            attach_counters(self, details, configured_limit);
        is_overridden = true;
    }
    const Association *associations = self->config->associations.data;
    for (int32_t owner = details->association; owner != NONE; owner = associations[owner].parent) {
        ConfiguredLimit configured_limit = {spec,
                                            limit_spec_get_value(spec, &associations[owner].limits),
                                            LIMIT_OWNER_ASSOC, owner};
        if (configured_limit.value == NO_LIMIT)
            continue;
        if (!is_overridden)
            apply_limit(self, details, configured_limit, time_limit);
        else if (spec.scope != SCOPE_JOB)
            attach_counters(self, details, configured_limit);
        is_overridden |= spec.scope != SCOPE_GROUP;
    }
}

static const char *get_state_reason(ConfiguredLimit configured_limit)
{
    return limit_spec_get_reason(configured_limit.spec,
                                 configured_limit.owner_type == LIMIT_OWNER_QOS);
}

static bool has_deny_on_limit(const SlurmConfig *config, const JobDetails *details)
{
    const int32_t *qos_order = details->qos_order;
    return config->qos.data[qos_order[0]].deny_on_limit ||
           (qos_order[1] != NONE && config->qos.data[qos_order[1]].deny_on_limit);
}

static bool is_job_time_limit(LimitSpec spec)
{
    return spec.type == LIMIT_SPEC_TRES_MINS && spec.scope == SCOPE_JOB;
}

static void lower_max_time_limit(const LimitResolver *self, JobDetails *details,
                                 ConfiguredLimit configured_limit, Millis)
{
    int64_t max_minutes = configured_limit.value / details->tres_alloc[configured_limit.spec.tres];
    if (max_minutes < MIN(details->max_time_limit, MAX_SIM_TIME) / MINUTE) {
        details->max_time_limit = max_minutes * MINUTE;
        details->time_limit_reason = get_state_reason(configured_limit);
        details->rejects_excess_time_limit = has_deny_on_limit(self->config, details);
    }
}

void limit_resolver_apply_time_limits(const LimitResolver *self, JobDetails *details)
{
    FOR_EACH (spec, self->specs)
        if (details->tres_alloc[spec->tres] && is_job_time_limit(*spec))
            apply_effective_limits(self, details, *spec, lower_max_time_limit, 0);
}

/* Returns the amount that one job adds to the usage of `spec`. */
static int64_t get_requested_amount(const SlurmConfig *config, const JobDetails *details,
                                    LimitSpec spec, Millis time_limit)
{
    int64_t amount = details->tres_alloc[spec.tres];
    if (spec.type == LIMIT_SPEC_TRES_PER_NODE)
        return amount / details->node_count;
    if (spec.type != LIMIT_SPEC_TRES_MINS && spec.type != LIMIT_SPEC_TRES_RUN_MINS)
        return amount;
    /* Without `safe`, a job may start while one minute of the budget remains. */
    if (spec.type == LIMIT_SPEC_TRES_MINS && !config->enforces_safe_limits)
        return 1;
    double tres_minutes =
        (double)get_planned_duration(time_limit) / MINUTE * (double)amount * details->usage_factor;
    return (int64_t)fmin(tres_minutes, 1e18);
}

static void add_limit(const LimitResolver *self, JobDetails *details,
                      ConfiguredLimit configured_limit, Millis time_limit)
{
    static const AcctPolicyLimitType ACCT_LIMIT_TYPES[LIMIT_SPEC_TYPE_COUNT] = {
        [LIMIT_SPEC_TRES] = ACCT_LIMIT_TRES,
        [LIMIT_SPEC_TRES_MINS] = ACCT_LIMIT_TRES_MINS,
        [LIMIT_SPEC_TRES_RUN_MINS] = ACCT_LIMIT_TRES_RUN_MINS,
        [LIMIT_SPEC_SUBMIT_JOBS] = ACCT_LIMIT_SUBMIT_JOBS,
        [LIMIT_SPEC_TRES_PER_NODE] = ACCT_LIMIT_TRES,
        [LIMIT_SPEC_MIN_TRES] = ACCT_LIMIT_UNCONDITIONAL,
    };
    LimitSpec spec = configured_limit.spec;
    AcctPolicyLimit limit = {
        .type = ACCT_LIMIT_TYPES[spec.type],
        .wait_reason = spec.type == LIMIT_SPEC_TRES_MINS ? REASON_BUDGET : REASON_QUOTA,
        .state_reason = get_state_reason(configured_limit),
        .is_pre_select = spec.tres == PSEUDO_TRES_JOBS,
        .is_safe = self->config->enforces_safe_limits,
        .tres = spec.tres,
        .requested_amount = get_requested_amount(self->config, details, spec, time_limit),
        .max_amount = configured_limit.value,
        .used_limits = spec.scope == SCOPE_JOB ? &ZERO_USAGE
                                               : attach_counters(self, details, configured_limit),
    };
    bool is_unsatisfiable = spec.type == LIMIT_SPEC_MIN_TRES
                                ? limit.requested_amount < configured_limit.value
                                : limit.requested_amount > configured_limit.value;
    if (is_unsatisfiable && !details->obstacle)
        details->obstacle = OBSTACLE_QUOTA;
    details->is_rejected |= is_unsatisfiable && has_deny_on_limit(self->config, details);
    /* A per-job limit that is met now is always met, so it need not be tested again. */
    if (is_unsatisfiable || (details->tres_alloc[spec.tres] && spec.scope != SCOPE_JOB)) {
        int32_t insert_index = limit.is_pre_select ? 0 : details->limits.count;
        ARRAY_INSERT(details->limits, insert_index, limit);
    }
}

/* The scenario's per-user ceiling applies under every policy. */
static void add_user_ceiling(const LimitResolver *self, JobDetails *details)
{
    int32_t user = slurm_get_job(self->scenario, details->sample_job)->user;
    int32_t ceiling =
        team_get_user_limits(&self->scenario->teams.data[details->team], user).ceiling;
    if (ceiling == UNLIMITED)
        return;
    ConfiguredLimit configured_limit = {
        {LIMIT_SPEC_TRES, SCOPE_USER, TRES_GPU}, ceiling, LIMIT_OWNER_TEAM, details->team};
    AcctPolicyLimit limit = {.type = ACCT_LIMIT_TRES,
                             .wait_reason = REASON_CEILING,
                             .state_reason = "user ceiling",
                             .tres = TRES_GPU,
                             .requested_amount = details->gpus,
                             .max_amount = ceiling,
                             .used_limits = attach_counters(self, details, configured_limit)};
    ARRAY_PUSH(details->limits, limit);
}

void limit_resolver_add_limits(const LimitResolver *self, JobDetails *details, Millis time_limit)
{
    FOR_EACH (spec, self->specs)
        if ((details->tres_alloc[spec->tres] || spec->type == LIMIT_SPEC_MIN_TRES) &&
            !is_job_time_limit(*spec))
            apply_effective_limits(self, details, *spec, add_limit, time_limit);
    add_user_ceiling(self, details);
}
