#include "policies/slurm/config/site_loader.h"

#include "policies/diagnostics/warm_start_warnings.h"
#include "policies/slurm/config/assoc_resolver.h"
#include "policies/slurm/config/cluster_section.h"
#include "policies/slurm/config/conf_settings.h"
#include "policies/slurm/config/gpu_limits.h"
#include "policies/slurm/config/job_report.h"
#include "policies/slurm/config/node_mapping.h"
#include "policies/slurm/config/partitions.h"
#include "policies/slurm/config/qos.h"
#include "policies/slurm/config/reservations.h"
#include "policies/slurm/config/scheduler_parameters.h"
#include "policies/slurm/config/teams.h"
#include "policies/slurm/config/topology.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/site_files.h"

struct SiteLoader {
    SlurmSite *site;
    LoadLog log;
    ConfNodeTable conf_nodes;
    SlurmUserTable users;
    const ConfigNode *tree; /* policy.slurm, owned by the `root` of site_loader_read_files */
    /* The `root` of site_loader_import_jobs. If another policy schedules the site,
     * site_loader_read_files received a copy of this tree. */
    ConfigNode *root;
    ConfigNode *specified_teams; /* a copy of `teams` before accounts were added; or nullptr */
};

SiteLoader *site_loader_new(SlurmSite *site, Error *error)
{
    SiteLoader *loader = g_new0(SiteLoader, 1);
    loader->site = site;
    loader->log.error = error;
    return loader;
}

void site_loader_free(SiteLoader *loader)
{
    if (!loader)
        return;
    load_log_clear(&loader->log);
    conf_node_table_clear(&loader->conf_nodes);
    slurm_user_table_clear(&loader->users);
    config_free(loader->specified_teams);
    g_free(loader);
}

bool site_loader_read_files(SiteLoader *loader, ConfigNode *root, char **display_name)
{
    SlurmSite *site = loader->site;
    LoadLog *log = &loader->log;
    ConfigNode *policy = config_get(root, "policy");
    SlurmFileReader reader = {.diagnostics = &log->diagnostics, .error = log->error};
    ConfigNode *tree = slurm_read_site_files(&reader, policy, display_name);
    if (!tree)
        return false;
    config_set(config_set(root, "policy", config_new(CONFIG_MAP, policy->location)), "slurm", tree);
    loader->tree = tree;
    site->sources.conf = config_get(tree, "conf");
    return slurm_load_conf_settings(site, log) &&
           slurm_load_scheduler_parameters(&site->config, log, site->sources.conf) &&
           conf_node_table_load(&loader->conf_nodes, log, site->sources.conf) &&
           slurm_load_qos_table(site, log, slurm_record_get_map(tree, "qos")) &&
           slurm_load_partitions(site, log, &loader->conf_nodes) &&
           slurm_load_associations(site, log, slurm_record_get_map(tree, "accounts"),
                                   &loader->users) &&
           slurm_generate_cluster_section(site, log, &loader->conf_nodes, tree, root);
}

bool site_loader_import_jobs(SiteLoader *loader, ConfigNode *root, Trace *trace)
{
    SlurmSite *site = loader->site;
    const ConfigNode *teams = slurm_record_get_map(root, "teams");
    /* The scenario parser rejects `teams` if it is not a map. */
    if (teams->kind != CONFIG_MAP)
        return true;
    loader->root = root;
    loader->specified_teams = config_copy(config_get(root, "teams"));
    if (!slurm_resolve_job_accounts(site, &loader->log, &loader->users, teams, trace))
        return false;
    site->overriding_qos = slurm_find_overriding_qos(site);
    slurm_generate_teams(site, slurm_record_ensure_map(root, "teams", loader->tree->location));
    return true;
}

/* Loads the parts of the site that refer to the scenario's nodes or to its epoch. */
static bool load_cluster_dependent_config(SiteLoader *loader, const Scenario *scenario)
{
    SlurmSite *site = loader->site;
    LoadLog *log = &loader->log;
    g_auto(StringTable) node_names = {};
    FOR_EACH (node, scenario->cluster.nodes)
        string_table_intern(&node_names, node->name);
    SlurmTopologyInput topology_input = {
        .section = config_get(loader->tree, "topology"),
        .conf_nodes = &loader->conf_nodes,
        .cluster = &scenario->cluster,
        .node_names = &node_names,
        .cluster_has_topology = config_get(config_get(loader->root, "cluster"), "topology")};
    return slurm_map_cluster_nodes(site, log, &loader->conf_nodes, &scenario->cluster,
                                   &node_names) &&
           slurm_load_topology(site, log, &topology_input) &&
           slurm_load_reservations(site, log, scenario,
                                   slurm_record_get_map(loader->tree, "reservations"),
                                   &node_names) &&
           slurm_load_controller_start(&site->config, log, scenario,
                                       config_get(loader->tree, "controller_start"));
}

/* Removes the generated teams, so that the tree that a result stores has one definition of each
 * team. */
static void restore_teams_section(SiteLoader *loader)
{
    if (loader->specified_teams)
        config_set(loader->root, "teams", g_steal_pointer(&loader->specified_teams));
    else
        config_remove(loader->root, "teams");
}

bool site_loader_finish(SiteLoader *loader, Scenario *scenario)
{
    SlurmSite *site = loader->site;
    if (!slurm_link_teams(site, &loader->log, loader->specified_teams, scenario) ||
        !load_cluster_dependent_config(loader, scenario))
        return false;
    slurm_drain_down_nodes(&loader->conf_nodes, scenario);
    slurm_report_jobs(site, &loader->log, loader->specified_teams,
                      config_get_location(loader->root, "trace", nullptr), scenario);
    if (site->config.priority.is_multifactor)
        warm_start_check_half_life(
            scenario, site->config.priority.decay_half_life,
            config_get_location(site->sources.conf, "PriorityDecayHalfLife", nullptr));
    slurm_restore_cluster_section(&site->sources, loader->root);
    restore_teams_section(loader);
    scenario_move_diagnostics(scenario, &loader->log.diagnostics);
    return true;
}

void site_loader_export_site(SiteLoader *loader, Scenario *scenario)
{
    slurm_drain_down_nodes(&loader->conf_nodes, scenario);
    slurm_restore_cluster_section(&loader->site->sources, loader->root);
    scenario_move_inputs(scenario, &loader->log.diagnostics);
}
