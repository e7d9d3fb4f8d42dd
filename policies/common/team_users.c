#include "policies/common/team_users.h"

#include "sim/util/hash.h"

typedef struct {
    int32_t team, user;
} TeamUserKey;

DEFINE_HASH_TABLE(create_index_table, TeamUserKey)

int32_t team_users_find(const TeamUsers *users, const Job *job)
{
    TeamUserKey key = {job->team, job->user};
    return users->indices ? GPOINTER_TO_INT(g_hash_table_lookup(users->indices, &key)) - 1 : NONE;
}

void team_users_build(TeamUsers *users, const Scenario *scenario)
{
    if (users->indices)
        return;
    users->indices = create_index_table(g_free, nullptr);
    g_autofree double *total_weights = g_new0(double, scenario->teams.count);
    FOR_EACH (job, scenario->trace.jobs) {
        if (team_users_find(users, job) != NONE)
            continue;
        UserLimits limits = team_get_user_limits(&scenario->teams.data[job->team], job->user);
        ARRAY_PUSH(users->entries, ((TeamUser){job->team, limits.ceiling, limits.weight}));
        total_weights[job->team] += limits.weight;
        TeamUserKey key = {job->team, job->user};
        g_hash_table_insert(users->indices, g_memdup2(&key, sizeof key),
                            GINT_TO_POINTER(users->entries.count));
    }
    FOR_EACH (user, users->entries) {
        double total_weight = total_weights[user->team];
        user->fraction = total_weight > 0 ? user->fraction / total_weight : 0;
    }
}

void team_users_build_for_ceilings(TeamUsers *users, const Scenario *scenario)
{
    bool has_ceiling = false;
    FOR_EACH (team, scenario->teams) {
        has_ceiling |= team->user_ceiling < UNLIMITED;
        FOR_EACH (limits, team->users)
            has_ceiling |= limits->ceiling < UNLIMITED;
    }
    if (has_ceiling)
        team_users_build(users, scenario);
}

void team_users_clear(TeamUsers *users)
{
    ARRAY_FREE(users->entries);
    g_clear_pointer(&users->indices, g_hash_table_destroy);
}
