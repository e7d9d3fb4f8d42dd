#include "sim/output/text/scenario_template.h"

#include "sim/analysis/workload/cluster_sizing.h"
#include "sim/config/tree/config_builder.h"
#include "sim/util/units.h"

constexpr int DEFAULT_NODE_COUNT = 16;

static constexpr char TEMPLATE[] = {
#embed "scenario_template.yaml.in" suffix(, '\0')
};

static constexpr char SYNTHETIC_TRACE[] =
    "# A synthetic workload. To use your own, write `trace: jobs.csv`: a CSV with the columns "
    "submit,\n"
    "# duration, gpus and team. `clustersim init --trace jobs.csv` also fills in the teams.\n"
    "trace:\n"
    "  generate:\n"
    "    span: 14d\n"
    "    load: 0.8   # submitted work / capacity of `gpus` below\n"
    "    sizes: {1: 50, 2: 15, 4: 15, 8: 20}   # GPUs per job: relative frequency\n"
    "    teams: {language: {weight: 2}, vision: {weight: 1}, speech: {weight: 1}}\n";

static constexpr char SYNTHETIC_TEAMS[] = "teams:\n"
                                          "  language: {quota: 50%}\n"
                                          "  vision: {quota: 25%}\n"
                                          "  speech: {quota: 25%}";

/* Each argument replaces the placeholder of the same name, and has no trailing newline. */
static GString *expand_template(const char *cluster, const char *trace, const char *teams)
{
    GString *text = g_string_new(TEMPLATE);
    /* In reverse order, so that a placeholder inside a user's team or file name never matches. */
    g_string_replace(text, "@TEAMS@", teams, 1);
    g_string_replace(text, "@TRACE@", trace, 1);
    g_string_replace(text, "@CLUSTER@", cluster, 1);
    return text;
}

static GString *expand_template_with_synthetic_trace(int32_t node_count)
{
    g_autofree char *cluster_yaml = g_strdup_printf("cluster:\n  gpus_per_node: %d\n  nodes: %d",
                                                    SIZING_DEFAULT_GPUS_PER_NODE, node_count);
    g_autofree char *trace_yaml =
        g_strdup_printf("%s    gpus: %d   # keeps the workload the same at any cluster size",
                        SYNTHETIC_TRACE, node_count * SIZING_DEFAULT_GPUS_PER_NODE);
    return expand_template(cluster_yaml, trace_yaml, SYNTHETIC_TEAMS);
}

/* Appends `key: value` as YAML, with `line_prefix` before each line but no trailing newline. Takes
 * ownership of `value`. */
static void append_map_entry(GString *text, const char *line_prefix, const char *key,
                             ConfigNode *value)
{
    g_autoptr(ConfigNode) map = config_new(CONFIG_MAP, (FileLocation){});
    config_set(map, key, value);
    g_autofree char *yaml = config_to_yaml(map);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(yaml), "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "%s%s%s", line_prefix, *line, line[1] ? "\n" : "");
}

static void append_cluster(GString *text, const ClusterSizing *sizing)
{
    int32_t pool_count = sizing->gpu_types.strings.count;
    char *const *gpu_types = sizing->gpu_types.strings.data;
    g_string_append_printf(text, "cluster:\n  gpus_per_node: %d\n", sizing->gpus_per_node);
    if (pool_count == 1 && g_str_equal(gpu_types[0], SIZING_DEFAULT_GPU_TYPE)) {
        g_string_append_printf(text, "  nodes: %" G_GINT64_FORMAT, sizing->node_count);
        return;
    }
    g_string_append(text, "  pools:");
    for (int32_t i = 0; i < pool_count; i++) {
        ConfigNode *pool_config = config_new(CONFIG_MAP, (FileLocation){});
        config_set_int(pool_config, "nodes", sizing->pool_node_counts[i]);
        config_set_text(pool_config, "gpu_type", gpu_types[i]);
        g_string_append_c(text, '\n');
        append_map_entry(text, "    ", gpu_types[i], pool_config);
    }
}

static void append_teams(GString *text, const Scenario *scenario, const ClusterSizing *sizing)
{
    g_string_append(text, "# Quotas are proportional to each team's GPU-hours in the trace.\n"
                          "# A job that is larger than its team's quota runs only by borrowing.\n"
                          "teams:");
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        const JobSetDemand *demand = &sizing->team_demands[i];
        ConfigNode *team_config = config_new(CONFIG_MAP, (FileLocation){});
        config_set_int(team_config, "quota", sizing->team_quotas[i]);
        g_string_append_c(text, '\n');
        append_map_entry(text, "  ", scenario->teams.data[i].name, team_config);
        g_string_append_printf(text, "   # %.1f%% of GPU-hours; jobs: %s; maximum GPUs per job: %d",
                               100 * demand->gpu_hours / sizing->total_gpu_hours,
                               format_count(demand->job_count).text, demand->max_job_gpus);
    }
}

static GString *expand_template_with_user_trace(const ScenarioTemplateOptions *options)
{
    g_auto(ClusterSizing) sizing =
        cluster_sizing_compute(options->trace_scenario, options->node_count);
    g_autoptr(GString) cluster_yaml = g_string_new(nullptr);
    g_autoptr(GString) trace_yaml = g_string_new(nullptr);
    g_autoptr(GString) teams_yaml = g_string_new(nullptr);
    if (!options->node_count)
        g_string_printf(cluster_yaml,
                        "# Estimated from the largest job and a load of %.0f%%. Replace with your "
                        "cluster's size.\n",
                        100 * SIZING_TARGET_LOAD);
    append_cluster(cluster_yaml, &sizing);
    append_map_entry(trace_yaml, "", "trace", config_copy(options->trace_config));
    append_teams(teams_yaml, options->trace_scenario, &sizing);
    return expand_template(cluster_yaml->str, trace_yaml->str, teams_yaml->str);
}

char *format_scenario_template(const ScenarioTemplateOptions *options)
{
    int32_t node_count = options->node_count ? options->node_count : DEFAULT_NODE_COUNT;
    g_autoptr(GString) yaml = options->trace_scenario
                                  ? expand_template_with_user_trace(options)
                                  : expand_template_with_synthetic_trace(node_count);
    g_autofree char *schema_uri =
        options->schema_path ? g_filename_to_uri(options->schema_path, nullptr, nullptr) : nullptr;
    return schema_uri
               ? g_strdup_printf("# yaml-language-server: $schema=%s\n%s", schema_uri, yaml->str)
               : g_strdup(yaml->str);
}
