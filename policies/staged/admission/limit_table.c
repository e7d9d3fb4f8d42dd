#include "policies/staged/admission/limit_table.h"

/* Every counter pointer in this file is nullptr if its limit can never reject a job. */

typedef struct {
    LimitCounter *total_counter; /* the minimum of the ceiling and the policy's caps */
    LimitCounter *non_preemptible_counter;
    LimitCounter *budget_counter;
} TeamCounters;

typedef struct {
    LimitCounter *ceiling_counter, *window_counter;
} JobClassCounters;

struct LimitTable {
    const AdmissionStage *admission;
    bool preempts;
    const Scenario *scenario;
    const ActiveLimits *active_limits;
    const PluginStages *plugin_stages;
    const JobScorer *scorer;

    LimitCounters all_counters;
    bool has_shared_counters;
    TeamCounters *team_counters;
    JobClassCounters *job_class_counters;
    LimitCounters user_ceiling_counters; /* parallel to TeamUsers.entries */

    /* Counters of the nodes that no team owns, on which some accounts have GPUs reserved. */
    LimitCounter *team_floor_counter, *class_floor_counter, *unlent_quota_counter;
    /* Reserves the greater of each team's floor and unlent quota. Without preemption, the two
     * separate counters could reserve the same GPUs for different teams. */
    LimitCounter *combined_reserve_counter;
    int64_t unowned_gpus; /* the limit of those counters while every node is in service */
};

/* Construction */

static LimitCounter *add_counter(LimitTable *self, LimitCounter initial_value)
{
    LimitCounter *counter = g_memdup2(&initial_value, sizeof initial_value);
    ARRAY_PUSH(self->all_counters, counter);
    self->has_shared_counters |= counter->is_shared;
    return counter;
}

static void add_team_counters(LimitTable *self, int32_t team_index, bool has_children)
{
    const Team *team = &self->scenario->teams.data[team_index];
    TeamCounters *counters = &self->team_counters[team_index];
    if (self->admission->get_max_gpus || self->admission->module.plugin ||
        team->ceiling < UNLIMITED || team->limit_schedules[LIMIT_CEILING] ||
        job_scorer_get_team_cap(self->scorer, team_index) < UNLIMITED)
        counters->total_counter =
            add_counter(self, (LimitCounter){.is_shared = has_children, .is_reclaimable = true});
    if (self->admission->get_max_non_preemptible_gpus)
        counters->non_preemptible_counter =
            add_counter(self, (LimitCounter){.reason = REASON_QUOTA, .is_shared = has_children});
    if (team->budget_is_hard)
        counters->budget_counter =
            add_counter(self, (LimitCounter){.reason = REASON_BUDGET, .is_boolean = true});
}

static void add_job_class_counters(LimitTable *self, int32_t job_class_index)
{
    const JobClass *job_class = &self->scenario->classes.data[job_class_index];
    JobClassCounters *counters = &self->job_class_counters[job_class_index];
    if (job_class->ceiling < UNLIMITED || job_class->limit_schedules[LIMIT_CEILING])
        counters->ceiling_counter = add_counter(self, (LimitCounter){.reason = REASON_CEILING,
                                                                     .is_shared = true,
                                                                     .is_partial = true,
                                                                     .is_reclaimable = true});
    if (job_class->limit_schedules[LIMIT_WINDOW])
        counters->window_counter =
            add_counter(self, (LimitCounter){.reason = REASON_WINDOW, .is_boolean = true});
}

static void add_user_counter(LimitTable *self, const TeamUser *user)
{
    LimitCounter *counter = nullptr;
    if (user->ceiling < UNLIMITED)
        counter = add_counter(self, (LimitCounter){.limit = user->ceiling,
                                                   .reason = REASON_CEILING,
                                                   .is_partial = true,
                                                   .is_reclaimable = true});
    ARRAY_PUSH(self->user_ceiling_counters, counter);
}

/* `teams` is nullptr if the accounts are the job classes. */
static LimitCounter *add_reserve_counter(LimitTable *self, int32_t account_count, const Team *teams)
{
    LimitCounter *counter = add_counter(
        self,
        (LimitCounter){.limit = self->unowned_gpus, .reason = REASON_FLOORS, .is_shared = true});
    limit_counter_init_accounts(counter, account_count, teams);
    return counter;
}

static void add_reserve_counters(LimitTable *self)
{
    const Scenario *scenario = self->scenario;
    FOR_EACH (zone, scenario->cluster.zones)
        if (zone->owner == NONE)
            self->unowned_gpus += (int64_t)zone->nodes.count *
                                  scenario->cluster.pools.data[zone->pool].node_size.gpus;

    bool has_team_floor = false, has_lending_limit = false, has_class_floor = false;
    for (int32_t team_index = 0; team_index < scenario->teams.count; team_index++) {
        const Team *team = &scenario->teams.data[team_index];
        if (team_owns_nodes(scenario, team_index))
            continue;
        has_team_floor |= team_get_max_limit(scenario, team_index, LIMIT_FLOOR) > 0;
        has_lending_limit |= team->lend < UNLIMITED || team->limit_schedules[LIMIT_LEND];
    }
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
        has_class_floor |= class_get_max_limit(scenario, job_class, LIMIT_FLOOR) > 0;

    if (has_team_floor)
        self->team_floor_counter =
            add_reserve_counter(self, scenario->teams.count, scenario->teams.data);
    if (has_class_floor)
        self->class_floor_counter = add_reserve_counter(self, scenario->classes.count, nullptr);
    if (!has_lending_limit || !self->admission->get_unlent_gpus)
        return;
    self->unlent_quota_counter =
        add_reserve_counter(self, scenario->teams.count, scenario->teams.data);
    self->unlent_quota_counter->is_reclaimable = self->unlent_quota_counter->is_lending_limit =
        true;
    if (has_team_floor && !self->preempts) {
        self->combined_reserve_counter =
            add_reserve_counter(self, scenario->teams.count, scenario->teams.data);
        self->combined_reserve_counter->is_lending_limit = true;
    }
}

LimitTable *limit_table_new(const StagedPolicy *policy, const Scenario *scenario,
                            const ActiveLimits *active_limits, const PluginStages *plugin_stages,
                            const JobScorer *scorer, TeamUsers *users)
{
    LimitTable *self = g_new(LimitTable, 1);
    *self = (LimitTable){.admission = policy->admission,
                         .preempts = policy->preemption->preempts,
                         .scenario = scenario,
                         .active_limits = active_limits,
                         .plugin_stages = plugin_stages,
                         .scorer = scorer,
                         .team_counters = NEW(TeamCounters, scenario->teams.count),
                         .job_class_counters = NEW(JobClassCounters, scenario->classes.count)};
    g_autofree bool *has_children = NEW(bool, scenario->teams.count);
    FOR_EACH (team, scenario->teams)
        if (team->parent != NONE)
            has_children[team->parent] = true;
    for (int32_t team = 0; team < scenario->teams.count; team++)
        add_team_counters(self, team, has_children[team]);
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
        add_job_class_counters(self, job_class);
    team_users_build_for_ceilings(users, scenario);
    FOR_EACH (user, users->entries)
        add_user_counter(self, user);
    add_reserve_counters(self);
    return self;
}

void limit_table_free(LimitTable *self)
{
    FOR_EACH (counter, self->all_counters)
        limit_counter_free(*counter);
    ARRAY_FREE(self->all_counters);
    ARRAY_FREE(self->user_ceiling_counters);
    g_free(self->team_counters);
    g_free(self->job_class_counters);
    g_free(self);
}

bool limit_table_is_empty(const LimitTable *self)
{
    return !self->all_counters.count;
}

bool limit_table_has_shared_counters(const LimitTable *self)
{
    return self->has_shared_counters;
}

bool limit_table_has_reserves(const LimitTable *self)
{
    return self->team_floor_counter || self->class_floor_counter || self->unlent_quota_counter;
}

/* Updates */

/* Returns the minimum of the caps that the policy's stages impose on `team`. */
static int32_t get_policy_cap(const LimitTable *self, int32_t team, Millis now)
{
    TeamGpusFn *get_max_gpus = self->admission->get_max_gpus;
    int32_t admission_cap = get_max_gpus ? get_max_gpus(self->scenario, team, now) : UNLIMITED;
    int32_t order_cap = job_scorer_get_team_cap(self->scorer, team);
    int32_t plugin_cap =
        self->plugin_stages ? plugin_stages_get_team_limit(self->plugin_stages, team) : UNLIMITED;
    return MIN(MIN(admission_cap, order_cap), plugin_cap);
}

static void update_team_limits(LimitTable *self, int32_t team, Millis now)
{
    const Scenario *scenario = self->scenario;
    const TeamCounters *counters = &self->team_counters[team];
    if (counters->total_counter) {
        int32_t cap = get_policy_cap(self, team, now);
        int32_t ceiling = active_limits_get_team_ceiling(self->active_limits, team);
        counters->total_counter->limit = MIN(cap, ceiling);
        counters->total_counter->reason = cap < ceiling ? REASON_QUOTA : REASON_CEILING;
    }
    if (counters->non_preemptible_counter)
        counters->non_preemptible_counter->limit =
            self->admission->get_max_non_preemptible_gpus(scenario, team, now);
    if (counters->budget_counter)
        counters->budget_counter->limit =
            active_limits_is_budget_exhausted(self->active_limits, team) ? 0 : UNLIMITED;

    if (!limit_table_has_reserves(self) || team_owns_nodes(scenario, team))
        return;
    int32_t floor_gpus = (int32_t)team_get_limit(scenario, team, LIMIT_FLOOR, now, nullptr);
    if (self->team_floor_counter)
        limit_counter_set_reserve(self->team_floor_counter, team, floor_gpus);
    if (!self->unlent_quota_counter)
        return;
    int32_t unlent_gpus = self->admission->get_unlent_gpus(scenario, team, now);
    limit_counter_set_reserve(self->unlent_quota_counter, team, unlent_gpus);
    if (self->combined_reserve_counter)
        limit_counter_set_reserve(self->combined_reserve_counter, team,
                                  MAX(floor_gpus, unlent_gpus));
}

static void update_job_class_limits(LimitTable *self, int32_t job_class, Millis now)
{
    const JobClassCounters *counters = &self->job_class_counters[job_class];
    if (counters->ceiling_counter)
        counters->ceiling_counter->limit =
            active_limits_get_class_ceiling(self->active_limits, job_class);
    if (counters->window_counter)
        counters->window_counter->limit =
            active_limits_is_window_closed(self->active_limits, job_class) ? 0 : UNLIMITED;
    if (self->class_floor_counter)
        limit_counter_set_reserve(
            self->class_floor_counter, job_class,
            (int32_t)class_get_limit(self->scenario, job_class, LIMIT_FLOOR, now, nullptr));
}

void limit_table_update(LimitTable *self, Millis now)
{
    for (int32_t team = 0; team < self->scenario->teams.count; team++)
        update_team_limits(self, team, now);
    for (int32_t job_class = 0; job_class < self->scenario->classes.count; job_class++)
        update_job_class_limits(self, job_class, now);
}

bool limit_table_resize_zone(LimitTable *self, int32_t zone, int32_t gpus)
{
    if (self->scenario->cluster.zones.data[zone].owner != NONE)
        return false;
    LimitCounter *counters[] = {self->team_floor_counter, self->class_floor_counter,
                                self->unlent_quota_counter, self->combined_reserve_counter};
    for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
        if (counters[i])
            counters[i]->limit += gpus;
    return limit_table_has_reserves(self);
}

/* Classes of pending jobs */

static void attach_counter(StagedClass *pending_class, LimitCounter *counter)
{
    if (counter)
        ARRAY_PUSH(pending_class->counters, counter);
}

/* The first counter that rejects a job determines its wait reason, so the boolean counters are
 * first and the counters with reserves are last. */
void limit_table_attach_counters(const LimitTable *self, StagedClass *pending_class)
{
    const JobSignature *job = &pending_class->signature;
    attach_counter(pending_class, self->job_class_counters[job->job_class].window_counter);
    FOR_EACH_TEAM_TO_ROOT (team, self->scenario, job->team)
        attach_counter(pending_class, self->team_counters[team].budget_counter);
    if (job->team_user != NONE)
        attach_counter(pending_class, self->user_ceiling_counters.data[job->team_user]);
    FOR_EACH_TEAM_TO_ROOT (team, self->scenario, job->team) {
        if (!pending_class->is_preemptible)
            attach_counter(pending_class, self->team_counters[team].non_preemptible_counter);
        attach_counter(pending_class, self->team_counters[team].total_counter);
    }
    attach_counter(pending_class, self->job_class_counters[job->job_class].ceiling_counter);
    if (team_owns_nodes(self->scenario, job->team))
        return;
    attach_counter(pending_class, self->unlent_quota_counter);
    attach_counter(pending_class, self->combined_reserve_counter);
    /* An unused floor is lent only to jobs that can be preempted. */
    if (!self->preempts || !pending_class->is_preemptible) {
        attach_counter(pending_class, self->team_floor_counter);
        attach_counter(pending_class, self->class_floor_counter);
    }
}

/* Whether any schedule can change a limit whose wait reason is `reason`. */
static bool has_scheduled_limit(const Scenario *scenario, WaitReason reason)
{
    FOR_EACH (team, scenario->teams)
        if (team->limit_schedules[LIMIT_QUOTA] || team->limit_schedules[LIMIT_WEIGHT] ||
            (reason == REASON_FLOORS &&
             (team->limit_schedules[LIMIT_FLOOR] || team->limit_schedules[LIMIT_LEND])))
            return true;
    FOR_EACH (job_class, scenario->classes)
        if (reason == REASON_FLOORS && job_class->limit_schedules[LIMIT_FLOOR])
            return true;
    return false;
}

/* Whether the floor of the job's class, its team or an ancestor is ever as large as `job`. */
static bool may_fit_within_floor(const Scenario *scenario, const JobSignature *job)
{
    FOR_EACH_TEAM_TO_ROOT (team, scenario, job->team)
        if (job->gpus <= team_get_max_limit(scenario, team, LIMIT_FLOOR))
            return true;
    return job->gpus <= class_get_max_limit(scenario, job->job_class, LIMIT_FLOOR);
}

bool limit_table_never_admits(const LimitTable *self, const StagedClass *pending_class)
{
    const JobSignature *job = &pending_class->signature;
    if (!limit_counters_find_idle_rejection(&pending_class->counters, job, false) ||
        self->admission->module.plugin)
        return false;
    FOR_EACH (counter_entry, pending_class->counters) {
        LimitCounter counter = **counter_entry;
        if (counter.reserves)
            counter.limit = self->unowned_gpus;
        if ((counter.reason == REASON_QUOTA || counter.reason == REASON_FLOORS) &&
            !limit_counter_admits_when_idle(&counter, job) &&
            !has_scheduled_limit(self->scenario, counter.reason) &&
            !(counter.is_lending_limit && may_fit_within_floor(self->scenario, job)))
            return true;
    }
    return false;
}
