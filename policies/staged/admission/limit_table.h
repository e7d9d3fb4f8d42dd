/* Owns a LimitCounter for each limit that can reject a job, and updates its value.
 *
 * The limits are those of the admission stage, and the scenario's ceilings, floors, hard budgets
 * and time windows. An exhausted budget or a closed window is a limit of 0. */
#pragma once

#include "policies/staged/order/job_scorer.h"

typedef struct LimitTable LimitTable;

/* `plugin_stages` may be nullptr. Builds `users` if any user has a ceiling. Call limit_table_update
 * before any counter is used. */
LimitTable *limit_table_new(const StagedPolicy *policy, const Scenario *scenario,
                            const ActiveLimits *active_limits, const PluginStages *plugin_stages,
                            const JobScorer *scorer, TeamUsers *users);
void limit_table_free(LimitTable *self);

bool limit_table_is_empty(const LimitTable *self);
/* Whether any counter counts the jobs of more than one team. */
bool limit_table_has_shared_counters(const LimitTable *self);
/* Whether any counter reserves GPUs for floors or for quota that is not lent. */
bool limit_table_has_reserves(const LimitTable *self);

void limit_table_update(LimitTable *self, Millis now);
/* `gpus` GPUs of `zone` have come into service, or gone out of service if `gpus` is negative.
 * Returns whether any limit has changed. */
bool limit_table_resize_zone(LimitTable *self, int32_t zone, int32_t gpus);

/* Fills `pending_class->counters`. */
void limit_table_attach_counters(const LimitTable *self, StagedClass *pending_class);
/* Whether a quota or a reserve rejects the class at all times, even on an empty cluster with every
 * node in service. */
bool limit_table_never_admits(const LimitTable *self, const StagedClass *pending_class);
