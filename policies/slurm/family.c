#include "policies/slurm/family.h"

#include "policies/slurm/diagnostics/description.h"
#include "policies/slurm/diagnostics/fix_suggestions.h"
#include "policies/slurm/diagnostics/implied_promises.h"
#include "policies/slurm/diagnostics/job_columns.h"
#include "policies/slurm/diagnostics/lint.h"
#include "policies/slurm/diagnostics/team_max_gpus.h"
#include "policies/slurm/parser/shorthands.h"
#include "policies/slurm/parser/site_files.h"
#include "policies/slurm/policy.h"

static char *format_help()
{
    return g_strdup(
        "A policy can be a slurm.conf, or a directory that also contains the output of\n"
        "`sacctmgr dump` and `sacctmgr -P show qos`. It runs on a model of Slurm's controller.\n"
        "In a scenario: {slurm: {conf:, accounts:, qos:, topology:, reservations:}}.\n"
        "  --set policy.slurm.conf.PriorityWeightFairshare=100000\n"
        "  --set policy.slurm.accounts.vision.GrpTRES=gres/gpu=32\n"
        "  --set policy.slurm.add_nodes.PARTITION=4\n");
}

static bool is_slurm_policy(const ConfigNode *policy)
{
    const ConfigNode *preset = config_get(policy, "preset");
    return preset ? preset->text && slurm_is_site_path(preset)
                  : config_get(policy, "slurm") != nullptr;
}

static void list_keys(SettingList *keys)
{
    ARRAY_PUSH(*keys, ((Setting){"slurm", SETTING_TREE,
                                 .help = "Slurm configuration files and overrides"}));
}

static bool import_jobs(void *self, ConfigNode *root, Scenario *scenario, Error *)
{
    SlurmPolicy *policy = self;
    return site_loader_import_jobs(policy->loader, root, &scenario->trace);
}

static bool read_policy(void *self, ConfigNode *root, ScenarioOptions *options, char **name,
                        Error *error)
{
    SlurmPolicy *policy = self;
    options->keeps_cpu_jobs = true;
    options->import_jobs = import_jobs;
    policy->loader = site_loader_new(&policy->site, error);
    return site_loader_read_files(policy->loader, root, name);
}

static bool prepare_policy(void *self, const ConfigNode *, Scenario *scenario, Error *)
{
    SlurmPolicy *policy = self;
    bool ok = site_loader_finish(policy->loader, scenario);
    g_clear_pointer(&policy->loader, site_loader_free);
    return ok;
}

static void provide_site(void *self, Scenario *scenario)
{
    SlurmPolicy *policy = self;
    site_loader_export_site(policy->loader, scenario);
    g_clear_pointer(&policy->loader, site_loader_free);
}

static void clear_policy(void *self)
{
    SlurmPolicy *policy = self;
    site_loader_free(policy->loader);
    slurm_site_clear(&policy->site);
}

static bool run_policy(const void *self, const Scenario *scenario, JobId traced_job, Record *record,
                       Error *error)
{
    SlurmRunOptions options = slurm_make_run_options(self, traced_job);
    return slurm_schedule(&options, scenario, record, error);
}

/* Adapters from the PolicyDiagnostics callbacks to functions that take a SlurmSite */

static const SlurmSite *get_site(const SlurmPolicy *policy)
{
    return &policy->site;
}

static void derive_implied_promises(const void *self, const ConfigNode *root, Scenario *scenario)
{
    slurm_derive_implied_promises(get_site(self), root, scenario);
}

static void lint_site(const void *self, const ConfigNode *, Scenario *scenario)
{
    slurm_lint_site(get_site(self), scenario);
}

static int32_t get_team_max_gpus(const void *self, const Scenario *scenario, int32_t team)
{
    return slurm_get_team_max_gpus(get_site(self), scenario, team);
}

static ConfigNode *describe_team(const void *self, int32_t team)
{
    return slurm_describe_team(get_site(self), team);
}

static ConfigNode *describe_site(const void *self)
{
    return slurm_describe_site(get_site(self));
}

static void add_job_columns(const void *self, const Scenario *scenario, int32_t team, double rank,
                            ConfigNode *job)
{
    slurm_add_job_columns(get_site(self), scenario, team, rank, job);
}

static void suggest_fixes(const void *self, const Scenario *scenario, const Record *record,
                          const Promise *promise, const PromiseResult *promise_result,
                          FixSuggestions *suggestions)
{
    slurm_suggest_fixes(get_site(self), scenario, record, promise, promise_result, suggestions);
}

const PolicyFamily SLURM_FAMILY = {
    .parser = {.state_size = sizeof(SlurmPolicy),
               .shorthands = SLURM_SHORTHANDS,
               .format_help = format_help,
               .matches = is_slurm_policy,
               .list_keys = list_keys,
               .read = read_policy,
               .prepare = prepare_policy,
               .clear = clear_policy,
               .provide_site = provide_site},
    .run = run_policy,
    .diagnostics = {.derive_implied_promises = derive_implied_promises,
                    .lint_scenario = lint_site,
                    .get_team_max_gpus = get_team_max_gpus,
                    .describe_team = describe_team,
                    .describe_policy = describe_site,
                    .add_job_columns = add_job_columns,
                    .suggest_fixes = suggest_fixes},
};
