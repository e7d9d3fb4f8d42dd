#include "policies/staged/admission/cohort/cohort.h"

#include "policies/staged/builtin_modules.h"

/* Borrowing */

static int32_t get_limit(const Scenario *scenario, int32_t team, LimitKind limit_kind, Millis now)
{
    return (int32_t)team_get_limit(scenario, team, limit_kind, now, nullptr);
}

/* Borrowed GPUs must be reclaimable, so only preemptible jobs may exceed the quota. */
static int32_t get_max_non_preemptible_gpus(const Scenario *scenario, int32_t team, Millis now)
{
    return get_limit(scenario, team, LIMIT_QUOTA, now);
}

/* Other teams may borrow at most the team's lending limit from its quota. */
static int32_t get_unlent_gpus(const Scenario *scenario, int32_t team, Millis now)
{
    int32_t quota = get_limit(scenario, team, LIMIT_QUOTA, now);
    int32_t lending_limit = get_limit(scenario, team, LIMIT_LEND, now);
    return MAX(quota - lending_limit, 0);
}

const AdmissionStage ADMIT_COHORT = {
    .module = {.name = "cohort", .help = "preemptible jobs borrow idle GPUs above the quota"},
    .get_max_non_preemptible_gpus = get_max_non_preemptible_gpus,
    .get_unlent_gpus = get_unlent_gpus,
    .lends = true,
};

/* Precedence. Pending jobs are sorted by tier, so a borrower follows all jobs within quota. */

QuotaTier cohort_select_tier(bool lends, bool is_within_quota, bool is_within_floor)
{
    if (lends && !is_within_quota)
        return BORROWING;
    if (is_within_floor)
        return WITHIN_FLOOR;
    return lends ? WITHIN_QUOTA : BORROWING;
}

/* Reclaiming */

static int32_t find_root_team(const Scenario *scenario, int32_t team)
{
    while (scenario->teams.data[team].parent != NONE)
        team = scenario->teams.data[team].parent;
    return team;
}

bool cohort_may_preempt(const Scenario *scenario, const JobSignature *preemptor, QuotaTier tier,
                        const JobAllocation *victim)
{
    bool has_lower_priority = victim->priority < preemptor->priority;
    /* Within a team, the victim must have a lower priority and no better tier. */
    if (victim->team == preemptor->team)
        return has_lower_priority && victim->tier >= tier;
    /* Between teams, a better tier reclaims from a worse one regardless of priority. */
    if (victim->tier != tier)
        return victim->tier > tier;
    /* Within a tier, priority decides only if neither job is within its own team's quota. */
    if (tier == WITHIN_PARENT_QUOTA)
        return has_lower_priority &&
               find_root_team(scenario, victim->team) == find_root_team(scenario, preemptor->team);
    return has_lower_priority && tier == BORROWING;
}
