#include "policies/slurm/config/teams.h"

#include "policies/slurm/config/associations.h"
#include "policies/slurm/config/gpu_limits.h"
#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/config/scenario/limit_values.h"
#include "sim/config/tree/config_builder.h"

#include <math.h>

/* Returns the shares of each association, where Fairshare=parent counts as the sum over the
 * association's children. Free the result with g_free. */
static double *compute_effective_shares(const SlurmConfig *config)
{
    double *shares = NEW(double, config->associations.count);
    /* Children follow their parent, so each sum is complete before it is read. */
    for (int32_t i = config->associations.count - 1; i > 0; i--) {
        const Association *association = &config->associations.data[i];
        if (association->shares != FS_USE_PARENT)
            shares[i] = (double)association->shares;
        shares[association->parent] += shares[i];
    }
    return shares;
}

/* The engine enforces a team's ceiling under any scheduler. A GrpTRES therefore becomes a ceiling
 * only if Slurm enforces it and no QOS overrides it. */
static void set_default_ceiling(const SlurmSite *site, int32_t account, ConfigNode *team)
{
    int64_t limit = slurm_get_association_grp_gpus(&site->config, account);
    if (limit != NO_LIMIT && site->config.enforces_limits &&
        site->overriding_qos[account] == NONE && !config_get(team, "ceiling"))
        config_set_int(team, "ceiling", MIN(limit, MAX_GPUS))->location =
            slurm_locate_association_grp_gpus(&site->sources, account);
}

void slurm_generate_teams(const SlurmSite *site, ConfigNode *teams)
{
    const SlurmConfig *config = &site->config;
    g_auto(RecordMap) team_map = record_map_make(teams);
    g_autofree double *shares = compute_effective_shares(config);
    /* By association; nullptr for root, which has no team. */
    g_autofree const char **team_names = NEW(const char *, config->associations.count);
    for (int32_t i = 1; i < config->associations.count; i++) {
        const Association *account = &config->associations.data[i];
        if (account->is_user)
            continue;
        const ConfigNode *record = site->sources.associations.data[i];
        FileLocation location = record ? record->location : teams->location;
        ConfigNode *team = record_map_find(&team_map, account->name);
        if (!team)
            team = record_map_add(&team_map, account->name, config_new(CONFIG_MAP, location));
        if (team->kind == CONFIG_NULL)
            team->kind = CONFIG_MAP;
        team_names[i] = team->key;
        /* The scenario parser rejects a team that is not a map. */
        if (team->kind != CONFIG_MAP)
            continue;
        set_default_ceiling(site, i, team);
        if (team_names[account->parent] && !config_get(team, "parent"))
            config_set_text(team, "parent", team_names[account->parent])->location = location;
        double share = shares[i] / slurm_get_share_scale(&site->sources);
        if (!config_get(team, "share"))
            config_set_double(team, "share", MIN(share, MAX_SHARE))->location = location;
    }
}

/* Slurm has no quotas. The equivalent is a team's share of the cluster, capped by the ceilings of
 * the team and its ancestors. */
static void derive_quotas(LoadLog *log, Scenario *scenario)
{
    g_autofree double *fractions = TRY_NEW(double, scenario->teams.count);
    if (!fractions) {
        load_log_set_out_of_memory(log);
        return;
    }
    compute_team_fractions(scenario, 0, fractions);
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        double quota = floor(fractions[team] * (double)scenario->cluster.gpus + 1e-6);
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
            quota = MIN(quota, scenario->teams.data[ancestor].ceiling);
        scenario->teams.data[team].quota = (int32_t)quota;
    }
}

bool slurm_link_teams(SlurmSite *site, LoadLog *log, const ConfigNode *specified_teams,
                      Scenario *scenario)
{
    Association *associations = site->config.associations.data;
    int32_t leaf_count = 0;
    bool has_generated_account = false;
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        int32_t account = slurm_find_account(&site->names, scenario->teams.data[team].name);
        ARRAY_PUSH(site->account_by_team, account);
        if (account == NONE)
            continue;
        associations[account].team = team;
        has_generated_account |= !site->sources.associations.data[account];
        leaf_count += !scenario->teams.data[team].has_children;
    }
    /* If policy_defines_teams is false, `verify` generates the teams for its test cases. */
    scenario->policy_defines_teams = !has_generated_account && leaf_count > 1;
    FOR_EACH (association, site->config.associations)
        if (association->is_user)
            association->team = associations[association->parent].team;
    if (!slurm_any_team_has_key(specified_teams, "quota nodes"))
        derive_quotas(log, scenario);
    return !log->has_failed;
}

bool slurm_any_team_has_key(const ConfigNode *specified_teams, const char *keys)
{
    if (!specified_teams)
        return false;
    FOR_EACH (team, specified_teams->items)
        FOR_EACH (setting, (*team)->items)
            if (token_list_contains(keys, (*setting)->key))
                return true;
    return false;
}
