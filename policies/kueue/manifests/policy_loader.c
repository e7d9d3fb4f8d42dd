#include "policies/kueue/manifests/policy_loader.h"

#include "policies/kueue/manifests/cluster_section.h"
#include "policies/kueue/manifests/config_binder.h"
#include "policies/kueue/manifests/job_router.h"
#include "policies/kueue/manifests/node_mapping.h"
#include "policies/kueue/manifests/object_tree.h"
#include "policies/kueue/manifests/scenario_adapter.h"
#include "policies/kueue/manifests/team_sections.h"
#include "sim/config/tree/config_builder.h"

struct KueuePolicyLoader {
    KueuePolicy *policy;
    /* Buffers the inputs, assumptions and warnings, since loading begins before the scenario
     * exists. Its other fields are unused. */
    Scenario diagnostics;
    QueueNameIndex queue_names;
    bool has_generated_pools;
};

KueuePolicyLoader *policy_loader_new(KueuePolicy *policy)
{
    KueuePolicyLoader *loader = NEW(KueuePolicyLoader, 1);
    loader->policy = policy;
    return loader;
}

void policy_loader_free(KueuePolicyLoader *loader)
{
    if (!loader)
        return;
    scenario_clear(&loader->diagnostics);
    queue_name_index_clear(&loader->queue_names);
    g_free(loader);
}

bool policy_loader_read_manifests(KueuePolicyLoader *loader, ConfigNode *root, Error *error)
{
    KueuePolicy *policy = loader->policy;
    policy->objects = object_tree_build(config_get(root, "policy"), &loader->diagnostics, error);
    if (!policy->objects || !kueue_bind_config(policy, &loader->diagnostics, error))
        return false;
    policy->gpu_limits = compute_queue_gpu_limits(&policy->config);
    loader->queue_names = queue_name_index_make(&policy->config);

    ConfigNode *cluster_section = config_ensure_map(root, "cluster");
    loader->has_generated_pools = cluster_section_needs_pools(cluster_section);
    return !loader->has_generated_pools ||
           kueue_generate_pools(policy, cluster_section, &loader->diagnostics, error);
}

bool policy_loader_import_jobs(KueuePolicyLoader *loader, ConfigNode *root, Scenario *scenario,
                               Error *error)
{
    const KueuePolicy *policy = loader->policy;
    ConfigNode *teams = config_ensure_map(root, "teams");
    ConfigNode *classes = config_ensure_map(root, "classes");
    /* The scenario parser reports this error. */
    if (teams->kind != CONFIG_MAP || classes->kind != CONFIG_MAP)
        return true;
    if (scenario->trace.jobs.count > 0 && scenario->cluster.gpus == 0)
        return set_input_error(error, policy->objects->location,
                               "the manifests have no quota for " GPU_RESOURCE_NAME
                               ", so no job can run");
    if (!kueue_route_jobs(&policy->config, &loader->queue_names,
                          config_get_location(root, "trace", nullptr), scenario, error) ||
        !kueue_resolve_team_names(&policy->config, &loader->queue_names, root, error))
        return false;
    kueue_generate_teams(policy, &loader->queue_names, teams, scenario);
    kueue_generate_classes(&policy->config, classes, scenario);
    return true;
}

void policy_loader_bind_teams(KueuePolicyLoader *loader, const ConfigNode *root, Scenario *scenario)
{
    scenario_move_diagnostics(scenario, &loader->diagnostics);
    loader->policy->routes = kueue_build_routes(&loader->queue_names, scenario);
    kueue_adapt_scenario(loader->policy, root, scenario);
}

bool policy_loader_bind_nodes(KueuePolicyLoader *loader, const ConfigNode *root, Scenario *scenario,
                              Error *error)
{
    /* The tree may be edited and loaded again, and the pools must then be regenerated from the
     * edited objects. */
    if (loader->has_generated_pools)
        config_remove(config_get(root, "cluster"), "pools");
    scenario->cluster.is_nominal = loader->policy->config.is_quota_only;
    return kueue_map_flavors_to_nodes(loader->policy, scenario, error);
}

void policy_loader_export_site(KueuePolicyLoader *loader, Scenario *scenario)
{
    scenario_move_inputs(scenario, &loader->diagnostics);
    scenario->policy_defines_teams = true;
}
