#include "policies/staged/backfill/scheduling_round.h"

struct SchedulingRound {
    StagedClock *clock;
    const ZoneTable *zone_table;
    JobScorer *scorer;
    RankIndex *rank_index;
    bool may_retain;

    ARRAY(StagedZone *) contended_zones;
    bool has_backfilled;       /* a job has started while a zone was contended */
    JobRank last_blocked_rank; /* only if `may_retain` */
    Millis retained_until;     /* 0 during a pass, and if no round is retained */
};

SchedulingRound *scheduling_round_new(StagedClock *clock, const ZoneTable *zone_table,
                                      JobScorer *scorer, RankIndex *rank_index, bool may_retain)
{
    SchedulingRound *self = g_new(SchedulingRound, 1);
    *self = (SchedulingRound){.clock = clock,
                              .zone_table = zone_table,
                              .scorer = scorer,
                              .rank_index = rank_index,
                              .may_retain = may_retain};
    return self;
}

void scheduling_round_free(SchedulingRound *self)
{
    ARRAY_FREE(self->contended_zones);
    g_free(self);
}

void scheduling_round_restart(SchedulingRound *self)
{
    FOR_EACH (zone_entry, self->contended_zones) {
        StagedZone *zone = *zone_entry;
        zone->is_contended = zone->is_closed = zone->ignores_blocked_jobs = false;
        zone->version++;
        if (zone->planner)
            zone->planner->clear_reservations(zone->plan);
    }
    self->contended_zones.count = 0;
    self->clock->round++;
    self->retained_until = 0;
    self->has_backfilled = false;
    rank_index_rewind_classes(self->rank_index);
}

void scheduling_round_on_job_queued(SchedulingRound *self, const StagedCandidate *job)
{
    if (!self->retained_until)
        return;
    /* The rank of a stale team's job is not known until the next pass. */
    if (job->pending_class->team->is_stale ||
        job_rank_precedes(job_scorer_get_rank(self->scorer, job), self->last_blocked_rank))
        scheduling_round_restart(self);
}

void scheduling_round_discard_retained_round(SchedulingRound *self)
{
    if (self->retained_until)
        scheduling_round_restart(self);
}

void scheduling_round_begin_pass(SchedulingRound *self)
{
    if (self->retained_until && self->retained_until <= self->clock->now)
        scheduling_round_restart(self);
    self->retained_until = 0;
}

void scheduling_round_on_job_started(SchedulingRound *self)
{
    self->has_backfilled |= self->contended_zones.count > 0;
}

void scheduling_round_on_job_blocked(SchedulingRound *self, const StagedCandidate *job)
{
    if (self->may_retain)
        self->last_blocked_rank = job_scorer_get_rank(self->scorer, job);
}

void scheduling_round_mark_zone_contended(SchedulingRound *self, StagedZone *zone,
                                          JobId blocked_job)
{
    if (zone->is_contended)
        return;
    zone->is_contended = true;
    zone->first_blocked_job = blocked_job;
    ARRAY_PUSH(self->contended_zones, zone);
}

void scheduling_round_end_pass(SchedulingRound *self)
{
    const ZoneTable *zone_table = self->zone_table;
    /* After a backfilled start, a new round might reserve different nodes. */
    if (!self->may_retain || !self->contended_zones.count ||
        (self->has_backfilled && zone_table->pool.cluster->nodes.count > 1)) {
        scheduling_round_restart(self);
        return;
    }
    self->retained_until = NEVER;
    for (int32_t index = 0; index < zone_table->zone_count; index++) {
        const StagedZone *zone = &zone_table->zones[index];
        Millis first_end_time = zone->planner->get_first_end_time(zone->plan);
        self->retained_until = MIN(self->retained_until, first_end_time);
    }
}
