#include "sim/output/text/check.h"

#include "sim/analysis/event_format.h"
#include "sim/output/text/footnotes.h"
#include "sim/output/text/metric_format.h"
#include "sim/simulation/diagnostics.h"

/* A policy describes a team, or a row of one of its tables, as a map from column title to scalar.
 * A map may omit columns, and a team's map may be nullptr. */

static void collect_column_titles(const ConfigNode *description, StringTable *titles)
{
    FOR_EACH (item, description->items)
        string_table_intern(titles, (*item)->key);
}

static void add_title_cells(TextTable *table, const StringTable *titles)
{
    FOR_EACH (title, titles->strings)
        text_table_add_cell(table, STYLE_BOLD, *title);
}

static void add_description_cells(TextTable *table, const ConfigNode *description,
                                  const StringTable *titles)
{
    FOR_EACH (title, titles->strings) {
        const char *text = config_get_text(description, *title);
        text_table_add_cell(table, STYLE_PLAIN, text ? text : "-");
    }
}

static void add_limit_cells(TextTable *table, const EffectiveLimits *limits)
{
    const int32_t gpu_limits[] = {limits->floor, limits->quota, limits->ceiling, limits->max_gpus};
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_limits); i++)
        text_table_add_cell(table, STYLE_PLAIN,
                            gpu_limits[i] < UNLIMITED ? format_count(gpu_limits[i]).text : "-");
    g_autofree char *share_text = g_strdup_printf("%.1f%%", 100 * limits->share);
    text_table_add_cell(table, STYLE_PLAIN, share_text);
    if (limits->is_time_dependent)
        text_table_add_comment(table, "at time zero; limits vary over time");
}

static void render_team_table(TextBuffer *buffer, const Simulation *simulation,
                              const EffectiveLimits *team_limits)
{
    const Scenario *scenario = &simulation->scenario;
    g_auto(StringTable) policy_titles = {};
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        g_autoptr(ConfigNode) description = simulation_describe_team(simulation, team);
        if (description)
            collect_column_titles(description, &policy_titles);
    }
    TextTable table = {};
    text_table_add_header(&table, "Team", "floor", "quota", "ceiling", "maximum", "share", nullptr);
    add_title_cells(&table, &policy_titles);
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        g_autoptr(ConfigNode) description = simulation_describe_team(simulation, team);
        text_table_add_row(&table, STYLE_PLAIN, scenario->teams.data[team].name);
        add_limit_cells(&table, &team_limits[team]);
        add_description_cells(&table, description, &policy_titles);
    }
    text_table_flush(&table, buffer);
}

/* `rows` maps each row label to its description. `rows->key` is the table title. */
static void render_policy_table(TextBuffer *buffer, const ConfigNode *rows)
{
    g_auto(StringTable) titles = {};
    FOR_EACH (row, rows->items)
        collect_column_titles(*row, &titles);
    TextTable table = {};
    text_table_add_row(&table, STYLE_BOLD, rows->key);
    add_title_cells(&table, &titles);
    FOR_EACH (row, rows->items) {
        text_table_add_row(&table, STYLE_PLAIN, (*row)->key);
        add_description_cells(&table, *row, &titles);
    }
    text_table_flush(&table, buffer);
}

void render_check(TextBuffer *buffer, const char *scenario_name, const Simulation *simulation,
                  const EffectiveLimits *team_limits)
{
    const Scenario *scenario = &simulation->scenario;
    text_append_line(buffer, STYLE_BOLD, "%s under %s", scenario_name, simulation->policy_name);
    g_autofree char *jobs_text = format_counted_noun(scenario->trace.jobs.count, "job");
    g_autofree char *nodes_text = format_counted_noun(scenario->cluster.nodes.count, "node");
    g_autofree char *promises_text = format_counted_noun(scenario->promises.count, "promise");
    text_append_line(buffer, STYLE_PLAIN, "%s on %s (%s), with %s specified", jobs_text,
                     format_gpu_count(scenario->cluster.gpus).text, nodes_text, promises_text);
    if (scenario->teams.count > 0)
        render_team_table(buffer, simulation, team_limits);
    g_autoptr(ConfigNode) tables = simulation_describe_policy(simulation);
    for (int32_t i = 0; tables && i < tables->items.count; i++)
        render_policy_table(buffer, tables->items.data[i]);
    render_assumptions(buffer, &scenario->assumptions);
    g_autofree char *warnings_text = format_counted_noun(scenario->warnings.count, "warning");
    text_append_newline(buffer);
    text_append_line(buffer, scenario->warnings.count ? STYLE_WARNING : STYLE_SUCCESS,
                     "%s. Nothing was simulated; use `verify` to test the policy.",
                     scenario->warnings.count ? warnings_text : "No warnings");
}
