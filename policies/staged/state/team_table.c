#include "policies/staged/state/team_table.h"

TeamTable *team_table_new(const PendingQueue *pending_queue)
{
    int32_t team_count = pending_queue->scenario->teams.count;
    TeamTable *self = g_new(TeamTable, 1);
    *self = (TeamTable){.teams = g_new(StagedTeam, team_count), .team_count = team_count};
    for (int32_t team = 0; team < team_count; team++)
        self->teams[team] =
            (StagedTeam){.index = team, .classes = &pending_queue->team_classes[team]};
    return self;
}

void team_table_free(TeamTable *self)
{
    ARRAY_FREE(self->active_teams);
    ARRAY_FREE(self->stale_teams);
    g_free(self->teams);
    g_free(self);
}

void team_table_activate(TeamTable *self, StagedTeam *team)
{
    team->index_in_active = self->active_teams.count;
    ARRAY_PUSH(self->active_teams, team);
}

void team_table_deactivate(TeamTable *self, const StagedTeam *team)
{
    int32_t index = team->index_in_active;
    ARRAY_SWAP_REMOVE(self->active_teams, index)->index_in_active = index;
}

void team_table_mark_active_teams_stale(TeamTable *self)
{
    FOR_EACH (team, self->active_teams)
        team_table_mark_stale(self, *team);
}

StagedTeam *team_table_pop_stale_team(TeamTable *self)
{
    StagedTeam *team = self->stale_teams.data[--self->stale_teams.count];
    team->is_stale = false;
    return team;
}
