#include "policies/staged/order/job_scorer.h"

#include "policies/staged/plugin/plugin_order.h"

#include <math.h>

typedef struct {
    double score;
    int64_t version; /* `score` is valid while this equals JobScorer.version */
} CachedTeamScore;

struct JobScorer {
    OrderStage order;
    void *order_state;
    const StagedClock *clock;
    PluginStages *plugin_stages;
    bool has_team_bounds;
    int64_t version;
    CachedTeamScore team_scores[];
};

JobScorer *job_scorer_new(const StagedPolicy *policy, const Scenario *scenario,
                          const StagedClock *clock, PluginStages *plugin_stages, TeamUsers *users)
{
    const OrderStage *order = policy->order;
    JobScorer *self = g_malloc0(sizeof *self + scenario->teams.count * sizeof(CachedTeamScore));
    self->order = *order;
    self->clock = clock;
    self->plugin_stages = plugin_stages;
    if (order->module.plugin)
        self->order_state = plugin_order_new(plugin_stages);
    else if (order->create)
        self->order_state = order->create(policy->settings[STAGE_ORDER], scenario, users);
    self->has_team_bounds =
        !order->get_team_score || (order->get_max_team_score &&
                                   isfinite(order->get_max_team_score(self->order_state, 0, 0, 0)));
    return self;
}

void job_scorer_free(JobScorer *self)
{
    if (self->order.destroy)
        self->order.destroy(self->order_state);
    g_free(self);
}

void job_scorer_invalidate_team_scores(JobScorer *self)
{
    self->version++;
}

void job_scorer_update_limits(JobScorer *self)
{
    if (self->order.update_limits)
        self->order.update_limits(self->order_state, self->clock->now);
    job_scorer_invalidate_team_scores(self);
}

void job_scorer_charge_usage(JobScorer *self, const JobAllocation *allocation, int32_t gpus)
{
    if (self->order.charge_usage)
        self->order.charge_usage(self->order_state, allocation->signature, gpus, self->clock->now);
    if (!self->plugin_stages)
        return;
    plugin_stages_charge_usage(self->plugin_stages, allocation->job, gpus);
    /* Unlike a built-in order, a plugin may change a team's score as soon as it is charged. */
    self->team_scores[allocation->team].version = NONE;
}

void job_scorer_count_demand(JobScorer *self, const JobSignature *job, int32_t pending_gpus,
                             int32_t allocated_gpus)
{
    if (!self->order.count_demand)
        return;
    self->order.count_demand(self->order_state, job, pending_gpus, allocated_gpus);
    job_scorer_invalidate_team_scores(self);
}

/* Overdue jobs have equal keys and an infinite score, so they are ordered by submission. */

int64_t job_scorer_get_sort_key(const JobScorer *self, const StagedClass *pending_class,
                                const Job *job, Millis pending_since)
{
    return self->order.get_sort_key && !pending_class->variant.is_overdue
               ? self->order.get_sort_key(self->order_state, job, pending_since)
               : 0;
}

static double get_job_score_at(const JobScorer *self, const StagedClass *pending_class, int64_t key,
                               Millis time)
{
    if (pending_class->variant.is_overdue)
        return INFINITY;
    return self->order.get_job_score
               ? self->order.get_job_score(self->order_state, &pending_class->signature, key, time)
               : 0;
}

double job_scorer_get_job_score(const JobScorer *self, const StagedClass *pending_class,
                                int64_t key)
{
    return get_job_score_at(self, pending_class, key, self->clock->now);
}

double job_scorer_get_team_score(JobScorer *self, int32_t team)
{
    if (!self->order.get_team_score)
        return 0;
    CachedTeamScore *cached_score = &self->team_scores[team];
    if (cached_score->version != self->version) {
        cached_score->score = self->order.get_team_score(self->order_state, team, self->clock->now);
        cached_score->version = self->version;
    }
    return cached_score->score;
}

JobRank job_scorer_get_rank(JobScorer *self, const StagedCandidate *candidate)
{
    const StagedClass *pending_class = candidate->pending_class;
    double team_score = job_scorer_get_team_score(self, pending_class->signature.team);
    double job_score = job_scorer_get_job_score(self, pending_class, candidate->pending_job.key);
    return (JobRank){pending_class->admission.precedence, candidate->pending_job.job,
                     team_score + job_score};
}

char *job_scorer_describe_score(const JobScorer *self, const StagedCandidate *candidate)
{
    const StagedClass *pending_class = candidate->pending_class;
    if (!self->order.describe_score || pending_class->variant.is_overdue)
        return nullptr;
    return self->order.describe_score(self->order_state, &pending_class->signature,
                                      candidate->pending_job.key, self->clock->now);
}

double job_scorer_get_victim_score(const JobScorer *self, const JobSignature *victim,
                                   const JobSignature *preemptor)
{
    return self->order.get_victim_score(self->order_state, victim, preemptor, self->clock->now);
}

bool job_scorer_has_team_bounds(const JobScorer *self)
{
    return self->has_team_bounds;
}

void job_scorer_compute_bounds(const JobScorer *self, StagedClass *pending_class)
{
    const OrderStage *order = &self->order;
    const JobSignature *job = &pending_class->signature;
    ScoreBounds *bounds = &pending_class->bounds;
    int64_t key = pending_class->base.jobs.head.key;
    Millis now = self->clock->now;
    Millis end_time =
        order->get_score_horizon ? order->get_score_horizon(self->order_state, key, now) : NEVER;
    /* The order's own bounds hold for any period, so they allow a longer horizon. */
    bool order_has_bounds = self->has_team_bounds && order->get_max_team_score;
    if (order_has_bounds) {
        end_time = now + ((end_time - now) << MAX(bounds->doubling_count, 0));
        bounds->max_team_score =
            order->get_max_team_score(self->order_state, job->team, now, end_time);
    }
    bounds->valid_until = end_time;
    bounds->max_job_score =
        order_has_bounds && !pending_class->variant.is_overdue
            ? order->get_max_job_score(self->order_state, job, key, now, end_time)
            : get_job_score_at(self, pending_class, key, end_time);
}

double job_scorer_get_dominant_priority_gap(const JobScorer *self)
{
    return self->order.get_dominant_priority_gap
               ? self->order.get_dominant_priority_gap(self->order_state)
               : INFINITY;
}

int32_t job_scorer_get_team_cap(const JobScorer *self, int32_t team)
{
    return self->order.get_team_cap ? self->order.get_team_cap(self->order_state, team) : UNLIMITED;
}

Millis job_scorer_get_next_reevaluation_time(const JobScorer *self)
{
    if (!self->order.get_reevaluation_interval)
        return NEVER;
    Millis interval = self->order.get_reevaluation_interval(self->order_state);
    return (self->clock->now / interval + 1) * interval;
}
