#include "policies/staged/order/rank_index.h"

#include <math.h>

constexpr int MAX_DOUBLING_COUNT = 10;

struct RankIndex {
    const StagedClock *clock;
    const PendingQueue *pending_queue;
    JobScorer *scorer;
    StagedClasses advanced_classes;
    TeamRankBounds *team_bounds; /* by team; nullptr if job_scorer_has_team_bounds */
};

RankIndex *rank_index_new(const StagedClock *clock, const PendingQueue *pending_queue,
                          JobScorer *scorer)
{
    RankIndex *self = g_new(RankIndex, 1);
    *self = (RankIndex){.clock = clock, .pending_queue = pending_queue, .scorer = scorer};
    if (!job_scorer_has_team_bounds(scorer))
        self->team_bounds = NEW(TeamRankBounds, pending_queue->scenario->teams.count);
    return self;
}

void rank_index_free(RankIndex *self)
{
    ARRAY_FREE(self->advanced_classes);
    g_free(self->team_bounds);
    g_free(self);
}

/* Bounds by team */

static void recompute_team_bounds(const RankIndex *self, const StagedTeam *team,
                                  TeamRankBounds *bounds)
{
    *bounds =
        (TeamRankBounds){.best_rank = LAST_RANK, .second_rank = LAST_RANK, .valid_until = NEVER};
    FOR_EACH (class_entry, *team->classes) {
        StagedClass *pending_class = get_staged_class(*class_entry);
        if (pending_class->admission.is_deferred)
            continue;
        if (pending_class->bounds.valid_until < self->clock->now)
            job_scorer_compute_bounds(self->scorer, pending_class);
        bounds->valid_until = MIN(bounds->valid_until, pending_class->bounds.valid_until);
        JobRank rank = staged_class_get_best_rank(pending_class, 0);
        if (job_rank_precedes(rank, bounds->best_rank)) {
            bounds->second_rank = bounds->best_rank;
            bounds->best_rank = rank;
            bounds->best_class = pending_class;
        } else if (job_rank_precedes(rank, bounds->second_rank)) {
            bounds->second_rank = rank;
        }
    }
}

const TeamRankBounds *rank_index_get_team_bounds(RankIndex *self, const StagedTeam *team)
{
    TeamRankBounds *bounds = &self->team_bounds[team->index];
    if (bounds->valid_until < self->clock->now)
        recompute_team_bounds(self, team, bounds);
    return bounds;
}

static void recompute_head_bounds(RankIndex *self, StagedClass *pending_class)
{
    pending_class->bounds.doubling_count = 0;
    job_scorer_compute_bounds(self->scorer, pending_class);
    if (!self->team_bounds)
        return;
    /* Usually the new first job ranks after `second_rank`, so the team's bounds remain valid. */
    TeamRankBounds *bounds = &self->team_bounds[pending_class->signature.team];
    if (pending_class == bounds->best_class ||
        job_rank_precedes(staged_class_get_best_rank(pending_class, 0), bounds->second_rank))
        bounds->valid_until = UNSET;
    else
        bounds->valid_until = MIN(bounds->valid_until, pending_class->bounds.valid_until);
}

/* Bounds by request */

static inline TournamentTreeNode make_class_leaf(const RankIndex *self,
                                                 const StagedClass *pending_class)
{
    TournamentTreeNode leaf = make_empty_leaf(pending_class->base.index_in_request);
    if (pending_class->admission.is_deferred)
        return leaf;
    if (self->team_bounds) {
        leaf.best_rank = staged_class_get_best_rank(pending_class, INFINITY);
    } else {
        leaf.best_rank =
            staged_class_get_best_rank(pending_class, pending_class->bounds.max_team_score);
        leaf.valid_until = pending_class->bounds.valid_until;
    }
    if (pending_class->admission.rejecting_counter)
        leaf.flags = HAS_REJECTED_CLASS;
    else
        leaf.min_duration = pending_class->base.jobs.min_duration;
    if (staged_class_get_urgency(pending_class) != URGENCY_NORMAL ||
        pending_class->admission.is_yielding)
        leaf.flags |= HAS_URGENT_CLASS;
    return leaf;
}

void rank_index_update_class(const RankIndex *self, const StagedClass *pending_class)
{
    tournament_tree_set_leaf(&pending_class->request->class_tree,
                             make_class_leaf(self, pending_class));
}

void rank_index_add_class(RankIndex *self, StagedClass *pending_class)
{
    tournament_tree_add_leaf(&pending_class->request->class_tree);
    pending_class->team->deferred_class_count += pending_class->admission.is_deferred;
    recompute_head_bounds(self, pending_class);
}

void rank_index_remove_class(RankIndex *self, const StagedClass *pending_class)
{
    StagedTeam *team = pending_class->team;
    if (self->team_bounds && self->team_bounds[team->index].best_class == pending_class)
        self->team_bounds[team->index].valid_until = UNSET;
    team->deferred_class_count -= pending_class->admission.is_deferred;
    tournament_tree_remove_leaf(&pending_class->request->class_tree,
                                pending_class->base.index_in_request);
}

void rank_index_update_head(RankIndex *self, StagedClass *pending_class)
{
    recompute_head_bounds(self, pending_class);
    rank_index_update_class(self, pending_class);
}

void rank_index_update_admission(RankIndex *self, const StagedClass *pending_class,
                                 const AdmissionResult *old_result)
{
    const AdmissionResult *result = &pending_class->admission;
    StagedTeam *team = pending_class->team;
    if (self->team_bounds && (result->precedence != old_result->precedence ||
                              result->is_deferred != old_result->is_deferred))
        self->team_bounds[team->index].valid_until = UNSET;
    team->deferred_class_count += result->is_deferred - old_result->is_deferred;
    rank_index_update_class(self, pending_class);
}

void rank_index_update_all_classes(RankIndex *self)
{
    FOR_EACH (request, self->pending_queue->requests)
        FOR_EACH (class_entry, (*request)->classes)
            rank_index_update_head(self, get_staged_class(*class_entry));
}

void rank_index_advance_class(RankIndex *self, StagedClass *pending_class)
{
    if (self->team_bounds)
        return;
    if (!pending_class->is_advanced)
        ARRAY_PUSH(self->advanced_classes, pending_class);
    pending_class->is_advanced = true;
    StagedCandidate next_candidate = {pending_class,
                                      job_tree_find_next(&self->pending_queue->tree_pool,
                                                         &pending_class->base.jobs,
                                                         pending_class->last_blocked_job, NEVER)};
    TournamentTreeNode leaf = make_class_leaf(self, pending_class);
    leaf.best_rank = next_candidate.pending_job.job == NONE
                         ? LAST_RANK
                         : job_scorer_get_rank(self->scorer, &next_candidate);
    tournament_tree_set_leaf(&pending_class->request->class_tree, leaf);
}

void rank_index_rewind_classes(RankIndex *self)
{
    FOR_EACH (class_entry, self->advanced_classes) {
        StagedClass *pending_class = *class_entry;
        pending_class->is_advanced = false;
        if (pending_class->is_active)
            rank_index_update_class(self, pending_class);
    }
    self->advanced_classes.count = 0;
}

static void renew_bounds(const RankIndex *self, StagedClass *pending_class, int32_t doubling_count)
{
    pending_class->bounds.doubling_count = MIN(doubling_count, MAX_DOUBLING_COUNT);
    job_scorer_compute_bounds(self->scorer, pending_class);
    rank_index_update_class(self, pending_class);
}

void rank_index_renew_expired_bounds(const RankIndex *self, const StagedRequest *request)
{
    while (staged_request_get_summary(request)->valid_until < self->clock->now) {
        int32_t index = tournament_tree_find_first_to_expire(&request->class_tree);
        StagedClass *pending_class = get_staged_class(request->base.classes.data[index]);
        renew_bounds(self, pending_class, pending_class->bounds.doubling_count + 1);
    }
}

void rank_index_visit_class(const RankIndex *self, StagedClass *pending_class)
{
    if (pending_class->bounds.doubling_count > 0)
        renew_bounds(self, pending_class, 0);
    pending_class->bounds.doubling_count = -1;
}
