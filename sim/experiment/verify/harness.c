#include "sim/experiment/verify/harness.h"

#include "sim/config/timestamp.h"
#include "sim/config/tree/config_builder.h"
#include "sim/trace/trace_column.h"
#include "sim/util/units.h"

static void copy_section(ConfigNode *target, const ConfigNode *source, const char *key)
{
    if (config_get(source, key))
        config_set(target, key, config_copy(config_get(source, key)));
}

/* Test cases specify their own outages, so `failures` is dropped, unless an optimal checkpoint
 * interval is computed from the failure rate. */
static void copy_cluster(ConfigNode *config, const ConfigNode *user_config,
                         const Scenario *scenario)
{
    const ConfigNode *user_cluster = config_get(user_config, "cluster");
    if (!user_cluster || user_cluster->kind != CONFIG_MAP) {
        copy_section(config, user_config, "cluster");
        return;
    }
    bool needs_failure_rate = scenario->checkpoint.interval == OPTIMAL_INTERVAL &&
                              scenario->cluster.failures.per_1000_node_days > 0;
    ConfigNode *cluster = config_ensure_map(config, "cluster");
    FOR_EACH (cluster_setting, user_cluster->items)
        if (needs_failure_rate || !g_str_equal((*cluster_setting)->key, "failures"))
            config_set(cluster, (*cluster_setting)->key, config_copy(*cluster_setting));
}

/* Policy defects appear when teams compete, which requires two top-level teams. */
static void add_competing_teams(ConfigNode *teams, const Scenario *scenario)
{
    static const char *const TEAM_NAMES[] = {"others", "newcomers", "visitors"};
    int32_t missing_count = 2;
    FOR_EACH (team, scenario->teams)
        missing_count -= team->parent == NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(TEAM_NAMES) && missing_count > 0; i++)
        if (!config_get(teams, TEAM_NAMES[i])) {
            config_ensure_map(teams, TEAM_NAMES[i]);
            missing_count--;
        }
}

/* Parents are skipped, because their default quota is the sum of their children's quotas. */
static void set_explicit_quotas(ConfigNode *teams, const Scenario *scenario)
{
    FOR_EACH (team, scenario->teams) {
        ConfigNode *team_config = config_ensure_map(teams, team->name);
        if (!team->has_children && !config_get(team_config, "quota"))
            config_set_int(team_config, "quota", team->quota);
    }
}

/* A class that appears only in the trace has the settings of the default class. */
static void declare_trace_classes(ConfigNode *config, const Simulation *original)
{
    const ConfigNode *declared_classes = config_get(original->config, "classes");
    const ConfigNode *default_class = config_get(config_get(config, "classes"), DEFAULT_CLASS_NAME);
    FOR_EACH (job_class, original->scenario.classes)
        if (!config_get(declared_classes, job_class->name))
            config_set(config_ensure_map(config, "classes"), job_class->name,
                       default_class ? config_copy(default_class)
                                     : config_new(CONFIG_MAP, config->location));
}

/* `set` and `add` events change limits and nodes. All other events are workload or outages. */
static void copy_configuration_events(TestHarness *harness, const ConfigNode *events)
{
    const Scenario *scenario = &harness->original->scenario;
    FOR_EACH (event, events->items) {
        if (!config_get(*event, "set") && !config_get(*event, "add"))
            continue;
        Millis time = 0;
        bool is_valid = config_read_timestamp(config_get(*event, "at"),
                                              scenario_get_calendar(scenario), &time, &(Error){});
        g_assert(is_valid); /* the original scenario has been parsed */
        ConfigNode *event_copy =
            config_append(config_ensure_list(harness->config, "events"), config_copy(*event));
        config_set_duration(event_copy, "at", harness->trace_time_offset + time);
    }
}

static ConfigNode *copy_service_sources(const ConfigNode *trace)
{
    ConfigNode *services = config_new(CONFIG_LIST, (FileLocation){});
    if (config_get(trace, "service"))
        config_append(services, config_copy(trace));
    else if (trace && trace->kind == CONFIG_LIST)
        FOR_EACH (source, trace->items)
            if (config_get(*source, "service"))
                config_append(services, config_copy(*source));
    return services;
}

static bool load_simulation(TestHarness *harness, Error *error)
{
    return simulation_load_without_jobs(&harness->simulation, config_copy(harness->config), error);
}

bool harness_init(TestHarness *harness, const Simulation *original, const ConfigNode *user_config,
                  Error *error)
{
    static const char *const COPIED_SECTIONS[] = {"teams",   "classes", "checkpoint", "elastic",
                                                  "arbiter", "seed",    "modules"};
    const Scenario *scenario = &original->scenario;
    ConfigNode *config = config_new(CONFIG_MAP, user_config->location);
    *harness = (TestHarness){
        .original = original,
        .config = config,
        .services = copy_service_sources(config_get(original->config, "trace")),
        .trace_time_offset = calendar_get_time_of_week(scenario_get_calendar(scenario), 0),
    };
    copy_cluster(config, user_config, scenario);
    /* Inserted now, so that `teams` always follows `cluster` in a counterexample file. */
    config_ensure_map(config, "teams");
    for (size_t i = 0; i < G_N_ELEMENTS(COPIED_SECTIONS); i++)
        copy_section(config, user_config, COPIED_SECTIONS[i]);
    /* In the loaded tree, `policy` and `site` are fully expanded, and reference no files. */
    copy_section(config, original->config, "policy");
    copy_section(config, original->config, "site");
    declare_trace_classes(config, original);
    if (config_get(user_config, "events"))
        copy_configuration_events(harness, config_get(user_config, "events"));

    if (scenario->policy_defines_teams)
        return load_simulation(harness, error);
    ConfigNode *teams = config_get(config, "teams");
    set_explicit_quotas(teams, scenario);
    add_competing_teams(teams, scenario);
    if (!load_simulation(harness, error))
        return false;
    /* The quotas of the added teams are known only after loading. */
    set_explicit_quotas(teams, harness_get_scenario(harness));
    return true;
}

/* Teams listed in the config have lower indices than teams that only the policy's files define. If
 * an override lists one team, all teams must be listed, or job templates would refer to other
 * teams. */
static void preserve_team_indices(ConfigNode *config, const Scenario *base_scenario)
{
    const ConfigNode *listed_teams = config_get(config, "teams");
    if (!base_scenario->policy_defines_teams || !listed_teams || listed_teams->items.count == 0)
        return;
    ConfigNode *teams = config_new(CONFIG_MAP, config->location);
    FOR_EACH (team, base_scenario->teams)
        config_ensure_map(teams, team->name);
    FOR_EACH (team_config, listed_teams->items)
        config_set(teams, (*team_config)->key, config_copy(*team_config));
    config_set(config, "teams", teams);
}

bool harness_init_with_overrides(TestHarness *harness, const TestHarness *base_harness,
                                 const ScenarioOverrides *overrides, Error *error)
{
    *harness = (TestHarness){.original = base_harness->original,
                             .config = config_copy(base_harness->config),
                             .services = config_copy(base_harness->services),
                             .trace_time_offset = base_harness->trace_time_offset};
    if (!overrides_apply(overrides, harness->config, error))
        return false;
    preserve_team_indices(harness->config, harness_get_scenario(base_harness));
    return load_simulation(harness, error);
}

void harness_clear(TestHarness *harness)
{
    config_free(harness->config);
    config_free(harness->services);
    simulation_clear(&harness->simulation);
    *harness = (TestHarness){};
}
