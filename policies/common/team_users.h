/* Assigns a dense index to each pair of a team and a user that occurs in the trace. The table is
 * built only if a limit or a policy distinguishes users. */
#pragma once

#include "sim/model/scenario.h"

typedef struct {
    int32_t team, ceiling;
    double fraction; /* the user's weight over the total weight of the team's users */
} TeamUser;

/* Zero-initialised memory is a table that has not been built. */
typedef struct {
    ARRAY(TeamUser) entries;
    GHashTable *indices; /* from team and user to the index in `entries`, plus 1 */
} TeamUsers;

/* Does nothing if `users` is already built. */
void team_users_build(TeamUsers *users, const Scenario *scenario);
/* Calls team_users_build if any user of `scenario` has a ceiling. */
void team_users_build_for_ceilings(TeamUsers *users, const Scenario *scenario);
/* Returns the index in `users->entries` for `job`, or NONE if `users` is not built. */
int32_t team_users_find(const TeamUsers *users, const Job *job);
void team_users_clear(TeamUsers *users);
