#include "sim/simulation/simulation.h"

#include "policies/diagnostics/warm_start_warnings.h"
#include "sim/model/placement_request.h"
#include "sim/simulation/policy.h"

/* Reports the first requested GPU type that matches a pool only because the pool has no type. */
static void add_untyped_pool_assumption(Scenario *scenario)
{
    const Trace *trace = &scenario->trace;
    FOR_EACH (pool, scenario->cluster.pools) {
        if (!pool->is_untyped || !pool->node_size.gpus)
            continue;
        FOR_EACH (attributes, trace->attributes) {
            if (attributes->gpu_type == NONE)
                continue;
            const char *gpu_type = trace->labels.strings.data[attributes->gpu_type];
            if (!cluster_has_gpu_type(&scenario->cluster, gpu_type)) {
                scenario_add_assumption(
                    scenario, "GPU types",
                    "Nodes that specify no gpu_type run jobs that request one, such as %s.",
                    gpu_type);
                return;
            }
        }
    }
}

static bool load_with_options(Simulation *simulation, ConfigNode *config, ScenarioOptions options,
                              Error *error)
{
    *simulation = (Simulation){.config = config, .traced_job = NONE, .policy = g_new0(Policy, 1)};
    if (config->kind != CONFIG_MAP)
        return set_input_error(error, config->location,
                               "a scenario must be a map with keys such as cluster and trace");

    bool specifies_policy = config_get(config, "policy");
    if (!policy_load(simulation->policy, config, options, &simulation->scenario, error))
        return false;
    simulation->policy_name = simulation->policy->name;
    add_untyped_pool_assumption(&simulation->scenario);
    if (!specifies_policy)
        scenario_add_assumption(
            &simulation->scenario, "policy",
            "No policy is specified, so jobs start strictly in submission order (fifo).");
    return true;
}

bool simulation_load(Simulation *simulation, ConfigNode *config, Error *error)
{
    return load_with_options(simulation, config, (ScenarioOptions){}, error);
}

bool simulation_load_cached(Simulation *simulation, ConfigNode *config, TraceCache *cache,
                            Error *error)
{
    return load_with_options(simulation, config, (ScenarioOptions){.cache = cache}, error);
}

bool simulation_load_without_jobs(Simulation *simulation, ConfigNode *config, Error *error)
{
    return load_with_options(simulation, config, (ScenarioOptions){.allows_empty_trace = true},
                             error);
}

bool simulation_run(Simulation *simulation, Error *error)
{
    record_clear(&simulation->record);
    const PolicyInstance *instance = &simulation->policy->active;
    Scenario *scenario = &simulation->scenario;
    const PolicyDiagnostics *diagnostics = &instance->family->diagnostics;
    return instance->family->run(instance->self, scenario, simulation->traced_job,
                                 &simulation->record, error) &&
           (!diagnostics->report_run ||
            diagnostics->report_run(instance->self, &simulation->record, scenario, error)) &&
           (scenario->warm_start_end == 0 ||
            warm_start_report_late_starts(scenario, &simulation->record, scenario->warm_start_end,
                                          error));
}

/* Converts `record`, from a run of a subset of `full_trace`, to the job ids of `full_trace`. Job i
 * of the subset has the id `original_ids[i]`. */
static bool restore_job_ids(Record *record, const IndexArray *original_ids, const Trace *full_trace,
                            Error *error)
{
    JobResult *job_results = TRY_NEW(JobResult, full_trace->jobs.count);
    if (!job_results)
        return set_out_of_memory_error(error);
    for (JobId job = 0; job < full_trace->jobs.count; job++)
        job_results[job] = (JobResult){.end = full_trace->jobs.data[job].eligible_time,
                                       .state = JOB_NEVER_STARTED};
    const JobResult *subset_result = record->job_results;
    FOR_EACH (job, *original_ids)
        job_results[*job] = *subset_result++;
    g_free(record->job_results);
    record->job_results = job_results;
    g_assert(original_ids->data);
    /* The fifo policy never preempts, so no other field of an attempt holds a job id. */
    FOR_EACH (attempt, record->attempts)
        attempt->job = original_ids->data[attempt->job];
    FOR_EACH (job, record->stuck_jobs)
        *job = original_ids->data[*job];
    record->conflicts.count = 0;
    return true;
}

bool simulation_run_fifo(const Simulation *simulation, Record *record, Error *error)
{
    const Trace *full_trace = &simulation->scenario.trace;
    const PolicyInstance *fifo_instance = &simulation->policy->fifo;
    /* A shallow copy: only the array of jobs is replaced. */
    Scenario subset_scenario = simulation->scenario;
    subset_scenario.trace.jobs = (typeof(subset_scenario.trace.jobs)){};
    IndexArray original_ids = {};
    bool ok = true;
    for (JobId job = 0; ok && job < full_trace->jobs.count; job++)
        ok = full_trace->jobs.data[job].gpus == 0 ||
             (ARRAY_TRY_PUSH(subset_scenario.trace.jobs, full_trace->jobs.data[job]) &&
              ARRAY_TRY_PUSH(original_ids, job));
    ok = (ok || set_out_of_memory_error(error)) &&
         fifo_instance->family->run(fifo_instance->self, &subset_scenario, NONE, record, error) &&
         restore_job_ids(record, &original_ids, full_trace, error);
    ARRAY_FREE(subset_scenario.trace.jobs);
    ARRAY_FREE(original_ids);
    return ok;
}

void simulation_clear(Simulation *simulation)
{
    if (simulation->policy)
        policy_clear(simulation->policy);
    g_free(simulation->policy);
    record_clear(&simulation->record);
    scenario_clear(&simulation->scenario);
    g_clear_pointer(&simulation->config, config_free);
    *simulation = (Simulation){};
}
