/* Tracks which teams have pending jobs, and which need their admission results recomputed. */
#pragma once

#include "policies/common/pending_queue.h"

typedef struct {
    int32_t index;
    const EquivalenceClasses *classes; /* only the active classes */
    int32_t deferred_class_count;      /* among `classes`; see AdmissionResult.is_deferred */
    int32_t index_in_active;           /* valid while `classes` is not empty */
    bool is_stale;                     /* its allocations or limits have changed */
    int64_t limit_blocked_round;       /* the last round in which a limit blocked one of its jobs */
    int64_t fully_blocked_round; /* the last round in which a limit blocked all of its later jobs */
} StagedTeam;

typedef ARRAY(StagedTeam *) StagedTeams;

typedef struct {
    StagedTeam *teams;
    int32_t team_count;
    StagedTeams active_teams; /* those with an active class */
    StagedTeams stale_teams;
} TeamTable;

TeamTable *team_table_new(const PendingQueue *pending_queue);
void team_table_free(TeamTable *self);

void team_table_activate(TeamTable *self, StagedTeam *team);
void team_table_deactivate(TeamTable *self, const StagedTeam *team);

static inline void team_table_mark_stale(TeamTable *self, StagedTeam *team)
{
    if (!team->is_stale) {
        team->is_stale = true;
        ARRAY_PUSH(self->stale_teams, team);
    }
}

void team_table_mark_active_teams_stale(TeamTable *self);
/* Returns the team that was most recently marked stale, and unmarks it. `stale_teams` must not be
 * empty. */
StagedTeam *team_table_pop_stale_team(TeamTable *self);
