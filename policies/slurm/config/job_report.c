#include "policies/slurm/config/job_report.h"

#include "policies/slurm/config/access_rules.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/config/submit_target.h"
#include "policies/slurm/config/teams.h"
#include "sim/util/units.h"

/* The jobs that are rejected for one reason. */
typedef struct {
    const char *reason;
    JobId first_job;
    int32_t job_count;
} RejectedJobGroup;

typedef struct {
    ARRAY(RejectedJobGroup) rejections;
    /* Job counts. Each `example_*` field is the partition or QOS index of the first counted job. */
    int32_t constrained_job_count;
    int32_t elastic_job_count;
    int32_t no_time_limit_count;
    int32_t timeout_count; /* jobs with no time limit that exceed the partition's limit */
    int32_t all_memory_count, example_all_memory_partition;
    int32_t non_default_partition_count, example_partition;
    int32_t non_default_qos_count, example_qos;
} SubmitStatistics;

static void count_rejection(SubmitStatistics *statistics, JobId job, const char *reason)
{
    FOR_EACH (group, statistics->rejections)
        if (group->reason == reason) {
            group->job_count++;
            return;
        }
    ARRAY_PUSH(statistics->rejections, ((RejectedJobGroup){reason, job, 1}));
}

static void count_resource_defaults(SubmitStatistics *statistics, const SlurmConfig *config,
                                    const Scenario *scenario, const Job *job,
                                    int32_t partition_index)
{
    const Partition *partition = &config->partitions.data[partition_index];
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    if (job->time_limit == NEVER && !job_is_replica(scenario, job)) {
        Millis time_limit =
            partition->default_time != UNSET ? partition->default_time : partition->max_time;
        statistics->no_time_limit_count++;
        statistics->timeout_count += job->duration > time_limit;
    }
    DefaultMemory default_memory = partition->def_mem;
    bool uses_all_memory = config->cr_memory && !attributes->memory_mib &&
                           !default_memory.per_cpu && !default_memory.per_gpu &&
                           !default_memory.per_node;
    if (uses_all_memory && statistics->all_memory_count++ == 0)
        statistics->example_all_memory_partition = partition_index;
    statistics->elastic_job_count += attributes->min_gpus > 0;
}

static void count_job(SubmitStatistics *statistics, const SlurmSite *site, const Scenario *scenario,
                      JobId job_id)
{
    const Trace *trace = &scenario->trace;
    const Job *job = &trace->jobs.data[job_id];
    const JobAttributes *attributes = trace_get_attributes(trace, job);
    SubmitTarget target = slurm_resolve_submit_target(site, scenario, job);
    statistics->constrained_job_count += attributes->options.constraint != NONE;
    if (target.rejection) {
        count_rejection(statistics, job_id, target.rejection);
        return;
    }
    count_resource_defaults(statistics, &site->config, scenario, job, target.partitions[0]);
    if (target.partitions[0] != site->rules.default_partition &&
        !slurm_get_requested_partitions(&site->names, trace, job) &&
        statistics->non_default_partition_count++ == 0)
        statistics->example_partition = target.partitions[0];
    if (attributes->qos == NONE && target.qos != slurm_get_default_qos(site, target.association) &&
        statistics->non_default_qos_count++ == 0)
        statistics->example_qos = target.qos;
}

static void report_rejection(const SlurmNameIndex *names, LoadLog *log, const Scenario *scenario,
                             const RejectedJobGroup *group, FileLocation location)
{
    const Trace *trace = &scenario->trace;
    const Job *job = &trace->jobs.data[group->first_job];
    const char *partition = slurm_get_requested_partitions(names, trace, job);
    const char *qos = slurm_get_label_text(trace, trace_get_attributes(trace, job)->qos);
    IdBuffer id_buffer;
    scenario_add_warning(
        &log->diagnostics, "jobs-refused", location,
        "Slurm would reject %s of the jobs, such as job %s: %s (user %s, account %s%s%s%s%s)",
        format_count(group->job_count).text,
        trace_format_job_id(trace, group->first_job, &id_buffer), group->reason,
        trace->users.strings.data[job->user], scenario->teams.data[job->team].name,
        partition ? ", partition " : "", partition ? partition : "", qos ? ", QOS " : "",
        qos ? qos : "");
}

static void report_defaults(const SlurmSite *site, LoadLog *log, const SubmitStatistics *statistics)
{
    Scenario *diagnostics = &log->diagnostics;
    const ConfigNode *conf = site->sources.conf;
    const Partition *partitions = site->config.partitions.data;
    if (statistics->non_default_partition_count > 0)
        scenario_add_assumption(
            diagnostics, "partitions",
            "Jobs that specify no partition and that no default partition accepts (count: %s) use "
            "the accepting partition with the most GPUs, such as '%s'.",
            format_count(statistics->non_default_partition_count).text,
            partitions[statistics->example_partition].name);
    if (statistics->non_default_qos_count > 0)
        scenario_add_assumption(
            diagnostics, "QOS",
            "Some jobs that specify no QOS (count: %s) use the QOS named after their class or the "
            "lowest-priority allowed QOS, such as '%s', instead of their default QOS.",
            format_count(statistics->non_default_qos_count).text,
            site->config.qos.data[statistics->example_qos].name);
    if (statistics->no_time_limit_count > 0)
        scenario_add_assumption(diagnostics, "time limits",
                                "Jobs that specify no time limit (count: %s) get their partition's "
                                "DefaultTime, or else its MaxTime.",
                                format_count(statistics->no_time_limit_count).text);
    if (statistics->timeout_count > 0)
        scenario_add_warning(diagnostics, "over-time-limit",
                             config_get_location(conf, "PartitionName", nullptr),
                             "%s of the jobs will time out: they specify no time limit and exceed "
                             "their partition's DefaultTime or MaxTime",
                             format_count(statistics->timeout_count).text);
    if (statistics->all_memory_count > 0)
        scenario_add_warning(
            diagnostics, "whole-node-memory",
            config_get_location(conf, "PartitionName",
                                partitions[statistics->example_all_memory_partition].name, nullptr),
            "jobs that request no memory (count: %s) are allocated all of a node's memory, so they "
            "cannot share nodes; set DefMemPerCPU or DefMemPerGPU",
            format_count(statistics->all_memory_count).text);
    if (statistics->elastic_job_count > 0)
        scenario_add_assumption(
            diagnostics, "elastic jobs",
            "Slurm does not resize jobs, so jobs with min_gpus run at full size.");
}

/* The generic assumptions do not apply, because Slurm has no quotas or classes and does not use a
 * job's actual duration. */
static void replace_generic_assumptions(const SiteSources *sources, LoadLog *log,
                                        const ConfigNode *specified_teams, Scenario *scenario)
{
    scenario_remove_assumptions(scenario, "quotas");
    scenario_remove_assumptions(scenario, "classes");
    scenario_remove_assumptions(scenario, "bursts");
    scenario_remove_assumptions(scenario, "time limits");
    if (slurm_any_team_has_key(specified_teams, "quota floor lend budget users") ||
        (sources->defines_accounts && slurm_any_team_has_key(specified_teams, "share")))
        scenario_add_assumption(
            &log->diagnostics, "teams",
            "Under Slurm, only the ceilings, hard budgets and dedicated nodes of the scenario's "
            "teams are enforced; other team settings are used only to evaluate the run.");
    bool has_ignored_priorities = false;
    FOR_EACH (job, scenario->trace.jobs)
        has_ignored_priorities |= job->priority != scenario->trace.jobs.data[0].priority &&
                                  trace_get_attributes(&scenario->trace, job)->qos == NONE;
    if (has_ignored_priorities)
        scenario_add_assumption(&log->diagnostics, "classes",
                                "Slurm ignores job priorities and class preemption settings; a "
                                "class maps to the QOS with the same name, if one exists.");
}

void slurm_report_jobs(const SlurmSite *site, LoadLog *log, const ConfigNode *specified_teams,
                       FileLocation trace_location, Scenario *scenario)
{
    SubmitStatistics statistics = {};
    for (JobId job = 0; job < scenario->trace.jobs.count; job++)
        count_job(&statistics, site, scenario, job);
    FOR_EACH (group, statistics.rejections)
        report_rejection(&site->names, log, scenario, group, trace_location);
    ARRAY_FREE(statistics.rejections);
    report_defaults(site, log, &statistics);
    replace_generic_assumptions(&site->sources, log, specified_teams, scenario);
    const ConfigNode *conf = site->sources.conf;
    if (scenario->trace.jobs.count >
        slurm_get_count(log, conf, "MaxJobCount", UINT32_MAX, UINT32_MAX))
        load_log_add_unmodelled_setting(log, config_get_location(conf, "MaxJobCount", nullptr),
                                        "MaxJobCount", "the number of pending jobs is unlimited");
    if (statistics.constrained_job_count > 0)
        load_log_add_unmodelled_setting(log, trace_location, "The job constraint column",
                                        "jobs can run on nodes with any features");
}
