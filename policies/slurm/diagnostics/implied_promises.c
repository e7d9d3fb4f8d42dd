#include "policies/slurm/diagnostics/implied_promises.h"

#include "policies/diagnostics/implied_promises.h"
#include "policies/slurm/config/gpu_limits.h"
#include "policies/slurm/diagnostics/preemptee_classes.h"

/* `team` may be NONE. */
static int64_t get_team_grp_gpus(const SlurmSite *site, int32_t team)
{
    int32_t account = team == NONE ? NONE : site->account_by_team.data[team];
    return account == NONE ? NO_LIMIT : slurm_get_association_grp_gpus(&site->config, account);
}

/* A GrpTRES implies a ceiling promise even if Slurm does not enforce it. In that case the team has
 * no matching ceiling, so add_implied_promises would omit the promise. */
static void add_unenforced_limit_promises(const SlurmSite *site, Scenario *scenario)
{
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        int64_t limit = get_team_grp_gpus(site, team);
        if (limit == NO_LIMIT || limit >= scenario->teams.data[team].ceiling)
            continue;
        Promise promise = promise_make(PROMISE_CEILING, (FileLocation){});
        promise.is_implied = true;
        promise.team = team;
        promise.gpus = (int32_t)limit;
        scenario_add_promise(scenario, promise);
    }
}

void slurm_derive_implied_promises(const SlurmSite *site, const ConfigNode *root,
                                   Scenario *scenario)
{
    PolicyCapabilities capabilities = slurm_get_capabilities(site);
    add_unenforced_limit_promises(site, scenario);
    add_implied_promises(&capabilities, root, scenario);
    FOR_EACH (promise, scenario->promises) {
        if (promise->kind == PROMISE_CEILING && get_team_grp_gpus(site, promise->team) != NO_LIMIT)
            promise->location = slurm_locate_association_grp_gpus(
                &site->sources, site->account_by_team.data[promise->team]);
        else if (promise->kind == PROMISE_OVERTAKEN)
            promise->location = config_get_location(site->sources.conf, "SchedulerType", nullptr);
        else if (promise->kind == PROMISE_NOTICE || promise->kind == PROMISE_RESUME ||
                 promise->kind == PROMISE_EVICTIONS)
            promise->location = config_get_location(site->sources.conf, "PreemptMode", nullptr);
    }
}
