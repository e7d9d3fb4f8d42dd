/* Runs the policy's OrderStage. It owns the stage's state, caches team scores, and supplies the
 * defaults for the functions that the stage omits. */
#pragma once

#include "policies/staged/plugin/plugin_stages.h"
#include "policies/staged/state/staged_class.h"
#include "policies/staged/state/staged_clock.h"

typedef struct JobScorer JobScorer;

/* `plugin_stages` may be nullptr. Builds `users` if the order distinguishes users. */
JobScorer *job_scorer_new(const StagedPolicy *policy, const Scenario *scenario,
                          const StagedClock *clock, PluginStages *plugin_stages, TeamUsers *users);
void job_scorer_free(JobScorer *self);

/* Notifications. See OrderStage for the parameters. */

/* Must be called after the time has advanced, before any team score is read. */
void job_scorer_invalidate_team_scores(JobScorer *self);
void job_scorer_update_limits(JobScorer *self);
/* Also notifies the plugins of the other stages. */
void job_scorer_charge_usage(JobScorer *self, const JobAllocation *allocation, int32_t gpus);
void job_scorer_count_demand(JobScorer *self, const JobSignature *job, int32_t pending_gpus,
                             int32_t allocated_gpus);

/* Scores at the current time */

int64_t job_scorer_get_sort_key(const JobScorer *self, const StagedClass *pending_class,
                                const Job *job, Millis pending_since);
double job_scorer_get_job_score(const JobScorer *self, const StagedClass *pending_class,
                                int64_t key);
double job_scorer_get_team_score(JobScorer *self, int32_t team);
JobRank job_scorer_get_rank(JobScorer *self, const StagedCandidate *candidate);
/* Returns nullptr if the order has no description for `candidate`. Free it with g_free. */
char *job_scorer_describe_score(const JobScorer *self, const StagedCandidate *candidate);
/* Requires an order that scores victims. */
double job_scorer_get_victim_score(const JobScorer *self, const JobSignature *victim,
                                   const JobSignature *preemptor);

/* Bounds and limits */

/* Whether team scores are constant or have upper bounds. If not, they can change arbitrarily. */
bool job_scorer_has_team_bounds(const JobScorer *self);
/* Recomputes `pending_class->bounds` for its first job and its `doubling_count`. */
void job_scorer_compute_bounds(const JobScorer *self, StagedClass *pending_class);
double job_scorer_get_dominant_priority_gap(const JobScorer *self);
int32_t job_scorer_get_team_cap(const JobScorer *self, int32_t team);
/* Returns the next time at which victim scores must be checked again, or NEVER. */
Millis job_scorer_get_next_reevaluation_time(const JobScorer *self);
