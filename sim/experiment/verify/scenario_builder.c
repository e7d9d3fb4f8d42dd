#include "sim/experiment/verify/scenario_builder.h"

#include "sim/config/promise_writer.h"
#include "sim/config/tree/config_builder.h"
#include "sim/simulation/diagnostics.h"
#include "sim/trace/formats/native_writer.h"

char *format_template_job_id(const TestHarness *harness, const TestCase *test_case,
                             const JobTemplate *template)
{
    IdBuffer buffer;
    if (template->trace_job != NONE)
        return g_strdup(
            trace_format_job_id(&harness->original->scenario.trace, template->trace_job, &buffer));
    int32_t ordinal = 1;
    for (const JobTemplate *earlier_template = test_case->templates.data;
         earlier_template < template; earlier_template++)
        ordinal += earlier_template->team == template->team;
    return g_strdup_printf("%s-%d", harness_get_scenario(harness)->teams.data[template->team].name,
                           ordinal);
}

static void set_attribute_columns(ConfigNode *job, const StringTable *labels,
                                  const JobAttributes *attributes)
{
    if (job_attributes_equal(attributes, &DEFAULT_JOB_ATTRIBUTES))
        return;
    g_autoptr(GString) cell = g_string_new(nullptr);
    for (TraceColumn column = FIRST_ATTRIBUTE_COLUMN; column < NATIVE_COLUMN_COUNT; column++) {
        native_append_attribute(g_string_truncate(cell, 0), labels, attributes, column);
        if (cell->len > 0)
            config_set_text(job, COLUMN_NAMES[column], cell->str);
    }
}

static ConfigNode *build_job(const TestHarness *harness, const TestCase *test_case,
                             const JobTemplate *template)
{
    const Scenario *scenario = harness_get_scenario(harness);
    const Trace *trace = &harness->original->scenario.trace;
    ConfigNode *job = config_new(CONFIG_MAP, harness->config->location);
    g_autofree char *id = format_template_job_id(harness, test_case, template);
    config_set_text(job, "id", id);
    config_set_text(job, "team", scenario->teams.data[template->team].name);
    config_set_text(job, "class", scenario->classes.data[template->job_class].name);
    config_set_duration(job, "submit", template->submit_time);
    config_set_int(job, "gpus", template->gpus);
    config_set_duration(job, "duration", template->duration);
    if (template->time_limit != NEVER)
        config_set_duration(job, "time_limit", template->time_limit);
    if (template->priority != NO_PRIORITY)
        config_set_int(job, "priority", template->priority);
    const char *user = template->trace_job == NONE
                           ? DEFAULT_USER_NAME
                           : trace->users.strings.data[trace->jobs.data[template->trace_job].user];
    if (!g_str_equal(user, DEFAULT_USER_NAME))
        config_set_text(job, "user", user);
    set_attribute_columns(job, &trace->labels, &template->attributes);
    if (test_case->source != SOURCE_TRACE)
        simulation_add_job_columns(&harness->simulation, template->team, template->job_class, job);
    return job;
}

/* A repeating template requires a separate trace source; consecutive single jobs share a source.
 * The order of the templates is preserved, because it breaks ties between equal submit times. */
static ConfigNode *build_trace(const TestHarness *harness, const TestCase *test_case)
{
    FileLocation location = harness->config->location;
    ConfigNode *sources = test_case->includes_services ? config_copy(harness->services)
                                                       : config_new(CONFIG_LIST, location);
    ConfigNode *shared_source = nullptr;
    FOR_EACH (template, test_case->templates) {
        bool is_repeated = template->job_count != 1;
        ConfigNode *source = shared_source && !is_repeated
                                 ? shared_source
                                 : config_append(sources, config_new(CONFIG_MAP, location));
        config_append(config_ensure_list(source, "jobs"), build_job(harness, test_case, template));
        shared_source = is_repeated ? nullptr : source;
        if (is_repeated) {
            ConfigNode *repeat = config_ensure_map(source, "repeat");
            config_set_duration(repeat, "every", template->repeat_interval);
            config_set_int(repeat, "times", template->job_count);
        }
    }
    if (sources->items.count != 1)
        return sources;
    ConfigNode *only_source = sources->items.data[--sources->items.count];
    config_free(sources);
    return only_source;
}

static ConfigNode *build_outage_event(const Cluster *cluster, const OutageSpec *outage,
                                      FileLocation location)
{
    static const char *const ACTION_KEYS[] = {
        [OUTAGE_DRAIN] = "drain", [OUTAGE_EVICT] = "evict", [OUTAGE_FAIL] = "fail"};
    ConfigNode *event = config_new(CONFIG_MAP, location);
    config_set_duration(event, "at", outage->start_time);
    int32_t end_node = outage->first_node_index + outage->node_count;
    /* In an event, a count selects the last nodes of the cluster. */
    if (end_node == cluster->nodes.count && cluster->nodes.data[end_node - 1].join_time == 0)
        config_set_int(event, ACTION_KEYS[outage->kind], outage->node_count);
    else
        for (int32_t node = outage->first_node_index; node < end_node; node++)
            config_append(config_ensure_list(event, ACTION_KEYS[outage->kind]),
                          config_new_scalar(cluster->nodes.data[node].name, location));
    if (outage->duration != NEVER)
        config_set_duration(event, "for", outage->duration);
    if (outage->notice != UNSET)
        config_set_duration(event, "notice", outage->notice);
    return event;
}

ConfigNode *build_test_scenario(const TestHarness *harness, const TestCase *test_case)
{
    const Cluster *cluster = &harness_get_scenario(harness)->cluster;
    ConfigNode *config = config_copy(harness->config);
    config_set(config, "trace", build_trace(harness, test_case));
    FOR_EACH (outage, test_case->outages)
        config_append(config_ensure_list(config, "events"),
                      build_outage_event(cluster, outage, config->location));
    if (test_case->stop_time)
        config_set_duration(config, "until", test_case->stop_time);
    return config;
}

void append_promise_config(const TestHarness *harness, int32_t promise_index, ConfigNode *config)
{
    config_append(config_ensure_list(config, "promises"),
                  promise_to_config(&harness->original->scenario,
                                    harness_get_promise(harness, promise_index)));
}

void reset_promise_configs(ConfigNode *config)
{
    config_set(config, "promises", config_new(CONFIG_LIST, config->location));
}
