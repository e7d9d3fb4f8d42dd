#include "policies/staged/backfill/staged_backfill.h"

struct StagedBackfill {
    BackfillStage stage;
    bool preempts, has_starvation_guards;
    const StagedClock *clock;
    PluginStages *plugin_stages;
    RankIndex *rank_index;
    JobPlacer *placer;
    SchedulingRound *scheduling_round;
    Allocation nodes; /* scratch */
};

StagedBackfill *staged_backfill_new(const StagedPolicy *policy, const StagedClock *clock,
                                    PluginStages *plugin_stages, RankIndex *rank_index,
                                    JobPlacer *placer, SchedulingRound *scheduling_round)
{
    StagedBackfill *self = g_new(StagedBackfill, 1);
    *self = (StagedBackfill){.stage = *policy->backfill,
                             .preempts = policy->preemption->preempts,
                             .has_starvation_guards = staged_policy_has_starvation_guards(policy),
                             .clock = clock,
                             .plugin_stages = plugin_stages,
                             .rank_index = rank_index,
                             .placer = placer,
                             .scheduling_round = scheduling_round};
    return self;
}

void staged_backfill_free(StagedBackfill *self)
{
    ARRAY_FREE(self->nodes);
    g_free(self);
}

/* Whether no job may overtake a blocked job of the class. An overdue job gets a reservation instead
 * if the stage makes reservations. */
static bool forbids_overtaking(const StagedBackfill *self, const StagedClass *pending_class)
{
    Urgency urgency = staged_class_get_urgency(pending_class);
    return self->stage.is_strict || urgency == URGENCY_DRAINING ||
           (urgency == URGENCY_OVERDUE && !self->stage.planner);
}

/* Blocking on nodes */

bool staged_backfill_can_block_on_nodes(const StagedBackfill *self,
                                        const StagedClass *pending_class)
{
    const StagedRequest *request = pending_class->request;
    if (request->can_block || !self->has_starvation_guards ||
        !forbids_overtaking(self, pending_class))
        return request->can_block;
    FOR_EACH (fit, request->zone_fits)
        if (fit->fits_if_empty && !fit->zone->is_closed)
            return true;
    return false;
}

/* Reserves nodes in the zone where `job` can start first, and limit headroom from the same time.
 * Returns whether the reservation can affect a job that starts or preempts now. */
static bool reserve_resources(StagedBackfill *self, const StagedCandidate *job)
{
    const ReservationPlanner *planner = self->stage.planner;
    const StagedClass *pending_class = job->pending_class;
    const ZoneFit *best_fit = nullptr;
    Capacity *best_capacity = nullptr;
    Millis min_start_time = NEVER;
    FOR_EACH (fit, pending_class->request->zone_fits) {
        if (fit->zone->ignores_blocked_jobs || !fit->fits_if_empty)
            continue;
        Capacity *free_capacity;
        Millis start_time =
            planner->find_start_time(fit->zone->plan, fit->placement, job->pending_job.duration,
                                     self->clock->now, &free_capacity);
        if (start_time < min_start_time) {
            best_fit = fit;
            best_capacity = free_capacity;
            min_start_time = start_time;
        }
    }
    if (!best_fit)
        return false;
    job_placer_select_nodes(self->placer, job->pending_job.job, best_capacity, best_fit->placement,
                            &self->nodes);
    bool changes_deadlines = planner->reserve_nodes(best_fit->zone->plan, &self->nodes,
                                                    min_start_time, job->pending_job.duration);
    FOR_EACH (counter, pending_class->counters)
        if (!pending_class->admission.ignores_lending_limits || !(*counter)->is_lending_limit)
            limit_counter_reserve(*counter, RESERVATION_FOR_NODES, &pending_class->signature,
                                  min_start_time, self->clock->round);
    return changes_deadlines || self->preempts;
}

/* Makes the search resume after `job` within its class, for the remainder of the round. */
static void mark_job_blocked(const StagedBackfill *self, const StagedCandidate *job)
{
    job->pending_class->blocked_round = self->clock->round;
    job->pending_class->last_blocked_job = job->pending_job;
}

/* Returns whether any zone has changed. */
static bool contest_zones(StagedBackfill *self, const StagedCandidate *job, bool closes_zones,
                          bool needs_reservation)
{
    mark_job_blocked(self, job);
    bool makes_reservation = self->stage.planner && needs_reservation;
    bool affects_later_jobs = !makes_reservation || reserve_resources(self, job);
    bool has_changed = false, has_more_reservations = false;
    FOR_EACH (fit, job->pending_class->request->zone_fits) {
        StagedZone *zone = fit->zone;
        if (!fit->fits_if_empty || (zone->ignores_blocked_jobs && !closes_zones))
            continue;
        bool is_last_reservation =
            closes_zones || !makes_reservation || !zone->planner->can_reserve_more(zone->plan);
        has_more_reservations |= !is_last_reservation;
        if (zone->is_contended && !affects_later_jobs && !is_last_reservation)
            continue;
        scheduling_round_mark_zone_contended(self->scheduling_round, zone, job->pending_job.job);
        zone->is_closed = closes_zones;
        zone->ignores_blocked_jobs = is_last_reservation;
        zone->version++;
        has_changed = true;
    }
    if (has_more_reservations)
        rank_index_advance_class(self->rank_index, job->pending_class);
    scheduling_round_on_job_blocked(self->scheduling_round, job);
    return has_changed;
}

bool staged_backfill_block_on_nodes(StagedBackfill *self, const StagedCandidate *job,
                                    bool needs_reservation)
{
    bool closes_zones = forbids_overtaking(self, job->pending_class);
    /* A plugin decides, unless a starvation guard applies to the job. */
    if (self->stage.module.plugin &&
        staged_class_get_urgency(job->pending_class) == URGENCY_NORMAL) {
        int32_t decision = plugin_stages_get_backfill_decision(
            self->plugin_stages, job->pending_job.job, self->stage.planner != nullptr);
        if (decision == CSIM_PASS) {
            mark_job_blocked(self, job);
            return true;
        }
        closes_zones = decision == CSIM_WAIT;
    }
    return contest_zones(self, job, closes_zones, needs_reservation);
}

bool staged_backfill_close_zones(StagedBackfill *self, const StagedCandidate *job,
                                 bool needs_reservation)
{
    return contest_zones(self, job, true, needs_reservation);
}

/* Blocking on a limit */

static bool reserves_headroom(const StagedBackfill *self, const StagedClass *pending_class)
{
    return self->stage.planner || forbids_overtaking(self, pending_class);
}

static bool blocks_whole_team(const StagedBackfill *self, const LimitCounter *counter)
{
    return self->stage.is_strict && !counter->is_partial;
}

bool staged_backfill_can_block_on_limit(const StagedBackfill *self,
                                        const StagedClass *pending_class,
                                        const LimitCounter *counter)
{
    const StagedTeam *team = pending_class->team;
    int64_t round = self->clock->round;
    int64_t blocked_round =
        blocks_whole_team(self, counter) ? team->fully_blocked_round : team->limit_blocked_round;
    return blocked_round != round || (reserves_headroom(self, pending_class) &&
                                      counter->reservations[RESERVATION_FOR_LIMIT].round != round);
}

void staged_backfill_block_on_limit(const StagedBackfill *self, const StagedClass *pending_class,
                                    LimitCounter *counter)
{
    int64_t round = self->clock->round;
    pending_class->team->limit_blocked_round = round;
    if (blocks_whole_team(self, counter))
        pending_class->team->fully_blocked_round = round;
    if (reserves_headroom(self, pending_class))
        limit_counter_reserve(counter, RESERVATION_FOR_LIMIT, &pending_class->signature,
                              self->clock->now, round);
}
