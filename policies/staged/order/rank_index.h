/* Maintains upper bounds on the ranks of the active classes, so that a search for the first job
 * can skip most classes without scoring their jobs.
 *
 * Each request has a TournamentTree of its classes. If team scores have no bounds, the trees rank
 * by precedence alone, and the index also stores a TeamRankBounds for each team. */
#pragma once

#include "policies/staged/order/job_scorer.h"

typedef struct RankIndex RankIndex;

RankIndex *rank_index_new(const StagedClock *clock, const PendingQueue *pending_queue,
                          JobScorer *scorer);
void rank_index_free(RankIndex *self);

/* Must be called after pending_queue_activate_class, and be followed by rank_index_update_class. */
void rank_index_add_class(RankIndex *self, StagedClass *pending_class);
/* Must be called before pending_queue_deactivate_class. */
void rank_index_remove_class(RankIndex *self, const StagedClass *pending_class);

/* Stores the class's current bounds and minimum duration in its leaf. It must have jobs. */
void rank_index_update_class(const RankIndex *self, const StagedClass *pending_class);
/* Like rank_index_update_class, after the first job of the class has changed. */
void rank_index_update_head(RankIndex *self, StagedClass *pending_class);
/* Like rank_index_update_class, after `pending_class->admission` has replaced `old_result`. */
void rank_index_update_admission(RankIndex *self, const StagedClass *pending_class,
                                 const AdmissionResult *old_result);
/* Recomputes the bounds of every active class, after the order's weights have changed. */
void rank_index_update_all_classes(RankIndex *self);

/* Sets the class's bound to the rank of the job after its `last_blocked_job`, until the next
 * rank_index_rewind_classes. This avoids repeated searches when many jobs get reservations in one
 * round. */
void rank_index_advance_class(RankIndex *self, StagedClass *pending_class);
void rank_index_rewind_classes(RankIndex *self);

/* Renews the expired bounds in the tree of `request`. If no search has used a bound since its last
 * renewal, its period of validity is doubled, which loosens the bound but reduces the number of
 * renewals. */
void rank_index_renew_expired_bounds(const RankIndex *self, const StagedRequest *request);
/* A search is about to use the bounds of the class. Tightens them if their period was doubled. */
void rank_index_visit_class(const RankIndex *self, StagedClass *pending_class);

/* Bounds for the classes of one team that are not deferred. They exclude the team's score. */
typedef struct {
    StagedClass *best_class; /* nullptr if there is no such class */
    JobRank best_rank;       /* of `best_class` */
    JobRank second_rank;     /* of all other classes */
    Millis valid_until;
} TeamRankBounds;

/* Only if job_scorer_has_team_bounds is false. */
const TeamRankBounds *rank_index_get_team_bounds(RankIndex *self, const StagedTeam *team);
