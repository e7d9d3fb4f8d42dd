#include "policies/kueue/family.h"

#include "policies/kueue/diagnostics/admission_warnings.h"
#include "policies/kueue/diagnostics/description.h"
#include "policies/kueue/diagnostics/fix_suggestions.h"
#include "policies/kueue/diagnostics/implied_promises.h"
#include "policies/kueue/diagnostics/lint.h"
#include "policies/kueue/diagnostics/team_max_gpus.h"
#include "policies/kueue/manifests/api_constants.h"
#include "policies/kueue/manifests/object_tree.h"
#include "policies/kueue/manifests/policy_loader.h"
#include "policies/kueue/scheduler.h"

typedef struct {
    KueuePolicy policy;        /* must be first: tests convert `self` to a KueuePolicy pointer */
    KueuePolicyLoader *loader; /* nullptr once `policy` is loaded */
} KueueFamilyState;

static char *format_help()
{
    return g_strdup(
        "A policy can be a file or directory of Kueue manifests. It runs on a model of "
        "Kueue " KUEUE_VERSION ".\n"
        "In a scenario, write policy: {kueue: FILE}. --set addresses fields by kind and name:\n"
        "  policy.kueue.ClusterQueue.prod.spec.preemption.reclaimWithinCohort=Any\n");
}

static void list_keys(SettingList *keys)
{
    ARRAY_PUSH(*keys, ((Setting){"kueue", SETTING_TREE, .help = "Kueue manifests and overrides"}));
}

/* A policy that is specified as a path is named after the file, so that `compare` can distinguish
 * two Kueue policies. */
static char *format_display_name(const ConfigNode *policy_section)
{
    const char *path = config_get_text(policy_section, "preset");
    char *name = g_path_get_basename(path ? path : "kueue");
    char *extension = strrchr(name, '.');
    if (extension && extension != name)
        *extension = '\0';
    return name;
}

static bool import_jobs(void *self, ConfigNode *root, Scenario *scenario, Error *error)
{
    KueueFamilyState *family_state = self;
    return policy_loader_import_jobs(family_state->loader, root, scenario, error);
}

static bool read_policy(void *self, ConfigNode *root, ScenarioOptions *options, char **name,
                        Error *error)
{
    KueueFamilyState *family_state = self;
    *name = format_display_name(config_get(root, "policy"));
    options->keeps_cpu_jobs = true;
    options->import_jobs = import_jobs;
    family_state->loader = policy_loader_new(&family_state->policy);
    return policy_loader_read_manifests(family_state->loader, root, error);
}

static bool prepare_policy(void *self, const ConfigNode *root, Scenario *scenario, Error *error)
{
    KueueFamilyState *family_state = self;
    policy_loader_bind_teams(family_state->loader, root, scenario);
    /* Must precede the next phase, which removes the topologies from a quota-only cluster. */
    kueue_add_admission_warnings(&family_state->policy, scenario);
    bool is_success = policy_loader_bind_nodes(family_state->loader, root, scenario, error);
    g_clear_pointer(&family_state->loader, policy_loader_free);
    return is_success;
}

static void provide_site(void *self, Scenario *scenario)
{
    KueueFamilyState *family_state = self;
    policy_loader_export_site(family_state->loader, scenario);
    g_clear_pointer(&family_state->loader, policy_loader_free);
}

static void clear_policy(void *self)
{
    KueueFamilyState *family_state = self;
    policy_loader_free(family_state->loader);
    kueue_policy_clear(&family_state->policy);
}

static const KueuePolicy *get_policy(const KueueFamilyState *family_state)
{
    return &family_state->policy;
}

static bool run_policy(const void *self, const Scenario *scenario, JobId traced_job, Record *record,
                       Error *error)
{
    const KueuePolicy *policy = get_policy(self);
    return kueue_run(&policy->config, &policy->routes, scenario, traced_job, record, error);
}

/* Adapters that pass only the loaded policy to the diagnostics */

static void derive_implied_promises(const void *self, const ConfigNode *root, Scenario *scenario)
{
    kueue_derive_implied_promises(&get_policy(self)->config, root, scenario);
}

static void lint_manifests(const void *self, const ConfigNode *root, Scenario *scenario)
{
    kueue_lint_policy(get_policy(self), root, scenario);
}

static int32_t get_team_max_gpus(const void *self, const Scenario *scenario, int32_t team)
{
    return kueue_get_team_max_gpus(get_policy(self), scenario, team);
}

static ConfigNode *describe_team(const void *self, int32_t team)
{
    return kueue_describe_team(get_policy(self), team);
}

static ConfigNode *describe_objects(const void *self)
{
    return kueue_describe_objects(get_policy(self));
}

static void suggest_fixes(const void *self, const Scenario *scenario, const Record *record,
                          const Promise *promise, const PromiseResult *promise_result,
                          FixSuggestions *suggestions)
{
    kueue_suggest_fixes(get_policy(self), scenario, record, promise, promise_result, suggestions);
}

static const ConfigShorthand SHORTHANDS[] = {
    {"kueue", .expanded_key = "file", .accepts_list = true}, {}};

const PolicyFamily KUEUE_FAMILY = {
    .parser = {.state_size = sizeof(KueueFamilyState),
               .shorthands = SHORTHANDS,
               .format_help = format_help,
               .matches = is_kueue_policy,
               .list_keys = list_keys,
               .read = read_policy,
               .prepare = prepare_policy,
               .clear = clear_policy,
               .provide_site = provide_site},
    .run = run_policy,
    .diagnostics = {.derive_implied_promises = derive_implied_promises,
                    .lint_scenario = lint_manifests,
                    .get_team_max_gpus = get_team_max_gpus,
                    .describe_team = describe_team,
                    .describe_policy = describe_objects,
                    .suggest_fixes = suggest_fixes},
};
