#include "policies/kubernetes/resource_quota.h"

void quota_admission_init(QuotaAdmission *quota_admission, const Scenario *scenario,
                          const ActiveLimits *limits, bool enforces_quotas)
{
    quota_admission->enforces_quotas = enforces_quotas;
    limit_tracker_init(&quota_admission->usage, scenario, limits);
    for (int32_t team = 0; enforces_quotas && team < scenario->teams.count; team++)
        quota_admission->usage.teams[team].max_cap =
            (int64_t)team_get_max_limit(scenario, team, LIMIT_QUOTA);
    quota_admission_update_limits(quota_admission, 0);
}

void quota_admission_clear(QuotaAdmission *quota_admission)
{
    limit_tracker_clear(&quota_admission->usage);
}

void quota_admission_update_limits(QuotaAdmission *quota_admission, Millis now)
{
    const Scenario *scenario = quota_admission->usage.scenario;
    limit_tracker_mark_all_changed(&quota_admission->usage);
    for (int32_t team = 0; quota_admission->enforces_quotas && team < scenario->teams.count;
         team++) {
        double quota = team_get_limit(scenario, team, LIMIT_QUOTA, now, nullptr);
        limit_tracker_set_cap(&quota_admission->usage, team, (int64_t)quota, REASON_QUOTA);
    }
}
