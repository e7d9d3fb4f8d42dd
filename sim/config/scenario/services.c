#include "sim/config/scenario/services.h"

#include "sim/config/scenario/demand_curve.h"
#include "sim/config/tables.h"
#include "sim/trace/transform/transform.h"
#include "sim/trace/workload.h"
#include "sim/util/units.h"

constexpr int MAX_SERVICES = 1000;

typedef struct {
    const char *name, *team, *class;
    int32_t gpus;
    ConfigNode *replicas;
    Millis startup, span;
} RawServiceConfig;

const Setting SERVICE_SETTINGS[] = {
    {FIELD_SETTING(RawServiceConfig, name, SETTING_TEXT), "service",
     .help = "service name, used in results and promises"},
    {FIELD_SETTING(RawServiceConfig, team, SETTING_TEXT), DEFAULT_TEAM_NAME,
     .help = "team of the replicas"},
    {FIELD_SETTING(RawServiceConfig, class, SETTING_TEXT), "serving",
     .help = "class of the replicas"},
    {FIELD_SETTING(RawServiceConfig, gpus, SETTING_INTEGER), "1", .min = 1, .max = MAX_GPUS,
     .help = "GPUs per replica"},
    {FIELD_SETTING(RawServiceConfig, replicas, SETTING_TREE), .required = true,
     .help = "number of requested replicas: a constant or a demand curve",
     .keys = REPLICA_SETTINGS},
    {FIELD_SETTING(RawServiceConfig, startup, SETTING_DURATION),
     .help = "time until a replica is ready; default: 0"},
    {FIELD_SETTING(RawServiceConfig, span, SETTING_DURATION), .min = 1,
     .help = "duration of the service"},
    {},
};

typedef struct {
    Millis start_time, end_time;
} ServiceInterval;

/* Returns the number of replica jobs. Stops counting above MAX_JOBS. */
static double count_replicas(const Scenario *scenario, const DemandCurve *curve,
                             ServiceInterval interval)
{
    double replica_count = 0;
    int32_t previous_demand = 0;
    for (Millis time = interval.start_time;
         time < interval.end_time && replica_count <= MAX_JOBS;) {
        int32_t demand = demand_curve_evaluate(curve, scenario, time, &time);
        replica_count += MAX(demand - previous_demand, 0);
        previous_demand = demand;
    }
    return replica_count;
}

/* Appends copies of `replica` to the trace, whose capacity must already be reserved. When demand
 * falls, the newest replica is cancelled first. Returns false when out of memory. */
static bool add_replicas(Scenario *scenario, const DemandCurve *curve, ServiceInterval interval,
                         Job replica, const char *name)
{
    Trace *trace = &scenario->trace;
    JobId first_job = trace->jobs.count;
    IndexArray active_replicas = {};
    bool ok = true;
    for (Millis time = interval.start_time, next_change_time; ok && time < interval.end_time;
         time = next_change_time) {
        int32_t demand = demand_curve_evaluate(curve, scenario, time, &next_change_time);
        while (active_replicas.count > 0 && active_replicas.count > demand) {
            Job *cancelled_replica =
                &trace->jobs.data[active_replicas.data[--active_replicas.count]];
            cancelled_replica->duration = time - cancelled_replica->submit_time;
        }
        replica.submit_time = replica.eligible_time = time;
        replica.duration = interval.end_time - time;
        while (ok && active_replicas.count < demand) {
            g_autofree char *id = g_strdup_printf("%s-%d", name, trace->jobs.count - first_job + 1);
            ok = trace_make_id(trace, id, &replica.id) &&
                 ARRAY_TRY_PUSH(active_replicas, trace->jobs.count);
            trace->jobs.data[trace->jobs.count++] = replica;
        }
    }
    ARRAY_FREE(active_replicas);
    return ok;
}

static bool register_service(ScenarioParser *parser, const RawServiceConfig *raw_config,
                             FileLocation location, Job *replica)
{
    Scenario *scenario = parser->scenario;
    Trace *trace = &scenario->trace;
    if (scenario->services.count == MAX_SERVICES)
        return set_input_error(parser->error, location,
                               "service count exceeds the maximum of %d per scenario",
                               MAX_SERVICES);
    FOR_EACH (existing_service, scenario->services)
        if (g_str_equal(existing_service->name, raw_config->name))
            return set_input_error(parser->error, location, "duplicate service name '%s'",
                                   raw_config->name);
    JobAttributes attributes = DEFAULT_JOB_ATTRIBUTES;
    attributes.service = scenario->services.count;
    *replica = DEFAULT_JOB;
    replica->gpus = raw_config->gpus;
    replica->team = string_table_intern(&trace->teams, raw_config->team);
    replica->user = string_table_intern(&trace->users, DEFAULT_USER_NAME);
    replica->job_class = string_table_intern(&trace->classes, raw_config->class);
    replica->attributes = trace_intern_attributes(trace, &attributes);
    Service service = {g_strdup(raw_config->name), NONE, raw_config->gpus, raw_config->startup};
    ARRAY_PUSH(scenario->services, service);
    return replica->attributes != NONE || set_out_of_memory_error(parser->error);
}

/* `interval.end_time` is UNSET if the scenario has neither `until` nor other jobs. */
static bool add_service(ScenarioParser *parser, ConfigNode *source, ServiceInterval interval)
{
    Scenario *scenario = parser->scenario;
    ConfigNode *config = config_get(source, "service");
    FOR_EACH (entry, source->items)
        if (*entry != config && (*entry)->kind != CONFIG_NULL)
            return set_input_error(parser->error, (*entry)->location,
                                   "'%s' cannot be combined with 'service'", (*entry)->key);
    RawServiceConfig raw_config = {};
    g_auto(DemandCurve) curve = {};
    Job replica = {};
    if (!settings_bind(config, SERVICE_SETTINGS, &raw_config, "a service", parser->error) ||
        !demand_curve_read(parser, raw_config.replicas, &curve) ||
        !register_service(parser, &raw_config, config->location, &replica))
        return false;
    Millis duration = raw_config.span              ? raw_config.span
                      : interval.end_time != UNSET ? interval.end_time - interval.start_time
                                                   : curve.duration;
    if (duration == 0)
        return set_input_error(parser->error, config->location,
                               "a service requires `span` or `until` if there are no other jobs");
    interval.end_time = MIN(interval.start_time + duration, MIN(scenario->until, MAX_SIM_TIME));
    double replica_count = count_replicas(scenario, &curve, interval);
    if (replica_count == 0)
        return set_input_error(parser->error, config->location,
                               "service '%s' never requests a replica", raw_config.name);
    if (!jobs_reserve(&scenario->trace, replica_count, config->location, parser->error))
        return false;

    if (!config_get(config, "startup"))
        scenario_add_assumption(
            scenario, "services",
            "Service '%s' specifies no startup time, so its replicas are ready immediately.",
            raw_config.name);
    if (!curve.daily_schedule && curve.phase + interval.end_time > curve.duration)
        scenario_add_assumption(scenario, "services",
                                "The rate file of service '%s' repeats after %s.", raw_config.name,
                                format_duration(to_seconds(curve.duration)).text);
    parser->services_end_time = MAX(parser->services_end_time, interval.end_time);
    return add_replicas(scenario, &curve, interval, replica, raw_config.name) ||
           set_out_of_memory_error(parser->error);
}

/* Without `until`, services end at the last submit time or, if all jobs are submitted at once,
 * after the longest job's duration. If any source has `from`, services start at the first submit
 * time instead of at time 0. */
static ServiceInterval get_default_interval(const Scenario *scenario, ConfigNode *const *sources,
                                            int32_t source_count)
{
    const Trace *trace = &scenario->trace;
    ServiceInterval interval = {0, scenario->until == NEVER ? UNSET : scenario->until};
    if (trace->jobs.count == 0)
        return interval;
    Millis first_submit_time = trace->jobs.data[0].submit_time,
           last_submit_time = trace->jobs.data[trace->jobs.count - 1].submit_time;
    for (int32_t i = 0; i < source_count; i++)
        if (config_get(sources[i], "from"))
            interval.start_time = first_submit_time;
    if (scenario->until == NEVER)
        FOR_EACH (job, trace->jobs)
            interval.end_time = MAX(interval.end_time, last_submit_time > first_submit_time
                                                           ? last_submit_time
                                                           : last_submit_time + job->duration);
    return interval;
}

bool scenario_parse_services(ScenarioParser *parser, ConfigNode *trace)
{
    Scenario *scenario = parser->scenario;
    bool is_list = trace->kind == CONFIG_LIST;
    ConfigNode *const *sources = is_list ? trace->items.data : &trace;
    int32_t source_count = is_list ? trace->items.count : 1, first_service_index = 0;
    while (first_service_index < source_count && !source_is_service(sources[first_service_index]))
        first_service_index++;
    if (first_service_index == source_count)
        return true;
    ServiceInterval interval = get_default_interval(scenario, sources, source_count);
    for (int32_t i = first_service_index; i < source_count; i++)
        if (source_is_service(sources[i]) && !add_service(parser, sources[i], interval))
            return false;
    return jobs_sort(&scenario->trace, 0, parser->error);
}
