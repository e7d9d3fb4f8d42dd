#include "sim/output/hdf5/record_tables.h"

#include "sim/output/hdf5/columns.h"

#include <math.h>

typedef struct {
    const JobStats *job_stats;
    const Attempt *attempts;
} StartColumnSource;

static void derive_id_strings(const void *trace, RowBlock block)
{
    const char **cells = (const char **)block.cells;
    for (int32_t i = 0; i < block.row_count; i++) {
        IdBuffer id_buffer;
        cells[i] = trace_format_job_id(trace, block.first_row_index + i, &id_buffer);
        if (cells[i] == id_buffer.digits) {
            g_strlcpy(block.text_buffers[i].text, id_buffer.digits,
                      sizeof block.text_buffers[i].text);
            cells[i] = block.text_buffers[i].text;
        }
    }
}

/* The column holds integers unless some job has a non-numeric id. */
static Hdf5Column make_id_column(const Trace *trace)
{
    FOR_EACH (job, trace->jobs)
        if (job->id < 0)
            return (Hdf5Column){"id",
                                "1",
                                "id in the trace",
                                CELL_TEXT,
                                .source = trace,
                                .derive = derive_id_strings};
    return (Hdf5Column){"id", "1", "id in the trace", CELL_INT64,
                        FROM_MEMBER(trace->jobs.data, id)};
}

static void derive_start_times(const void *source, RowBlock block)
{
    const StartColumnSource *start_source = source;
    double *cells = block.cells;
    for (int32_t i = 0; i < block.row_count; i++) {
        int32_t attempt_index =
            start_source->job_stats[block.first_row_index + i].first_attempt_index;
        cells[i] =
            attempt_index == NONE ? NAN : to_seconds(start_source->attempts[attempt_index].start);
    }
}

static void derive_wait_times(const void *source, RowBlock block)
{
    const JobStats *stats = (const JobStats *)source + block.first_row_index;
    double *cells = block.cells;
    for (int32_t i = 0; i < block.row_count; i++)
        cells[i] = stats[i].first_attempt_index == NONE ? NAN : to_seconds(stats[i].wait_time);
}

static void derive_services(const void *source, RowBlock block)
{
    const Trace *trace = source;
    int32_t *cells = block.cells;
    for (int32_t i = 0; i < block.row_count; i++)
        cells[i] =
            (int32_t)trace_get_attributes(trace, &trace->jobs.data[block.first_row_index + i])
                ->service;
}

static void write_jobs(Hdf5File *file, const Scenario *scenario, const Record *record,
                       const JobStats *job_stats)
{
    const Trace *trace = &scenario->trace;
    const Job *jobs = trace->jobs.data;
    const JobResult *job_results = record->job_results;
    StartColumnSource start_source = {job_stats, record->attempts.data};
    const Hdf5Column columns[] = {
        hdf5_make_index_column("job"),
        make_id_column(trace),
        {"team", "1", "row of /teams", CELL_INT32, FROM_MEMBER(jobs, team)},
        {"user", "1", "row of /users", CELL_INT32, FROM_MEMBER(jobs, user)},
        {"class", "1", "row of /classes", CELL_INT32, FROM_MEMBER(jobs, job_class)},
        {"gpus", "1", "requested GPUs", CELL_INT32, FROM_MEMBER(jobs, gpus)},
        {"submit", "s", "submit time", CELL_TIME, FROM_MEMBER(jobs, submit_time)},
        {"eligible", "s", "earliest allowed start time", CELL_TIME,
         FROM_MEMBER(jobs, eligible_time)},
        {"duration", "s", "run time without interruptions or slowdown", CELL_TIME,
         FROM_MEMBER(jobs, duration)},
        {"start", "s", "first start time", CELL_TIME, .source = &start_source,
         .derive = derive_start_times},
        {"end", "s", "end time", CELL_TIME, FROM_MEMBER(job_results, end)},
        {"wait", "s", "total time pending", CELL_TIME, .source = job_stats,
         .derive = derive_wait_times},
        {"state", "1", "final state", CELL_ENUM, FROM_MEMBER(job_results, state),
         WITH_ENUM_NAMES(JOB_STATE_NAMES)},
        {"obstacle", "1", "why the job can never start", CELL_ENUM,
         FROM_MEMBER(job_results, obstacle), WITH_ENUM_NAMES(OBSTACLE_NAMES)},
        {"preemptions", "1", "preemptions by the policy", CELL_INT32,
         FROM_MEMBER(job_stats, preemption_count)},
        {"lost_gpu_seconds", "GPU s", "GPU time spent on discarded work", CELL_DOUBLE,
         FROM_MEMBER(job_stats, lost_gpu_seconds)},
        {"service", "1", "row of /services of which the job is a replica, or -1", CELL_INT32,
         .source = trace, .derive = derive_services},
    };
    /* The last column, `service`, is omitted if the scenario has no services. */
    hdf5_write_table(file, "jobs", trace->jobs.count, columns,
                     (int)G_N_ELEMENTS(columns) - (scenario->services.count == 0));
}

static void derive_slowdowns(const void *source, RowBlock block)
{
    const Attempt *attempt = (const Attempt *)source + block.first_row_index;
    double *cells = block.cells;
    for (int32_t i = 0; i < block.row_count; i++, attempt++) {
        Millis run_time =
            attempt_get_work_end(attempt) - attempt->work_start - attempt->checkpoint_stall_time;
        Millis ideal_run_time = run_time - attempt->slowdown_time;
        cells[i] = ideal_run_time > 0 ? (double)run_time / (double)ideal_run_time : NAN;
    }
}

static void derive_flavors(const void *source, RowBlock block)
{
    for (int32_t i = 0; i < block.row_count; i++)
        ((int32_t *)block.cells)[i] =
            record_get_attempt_labels(source, block.first_row_index + i).flavor;
}

static void derive_preemption_reasons(const void *source, RowBlock block)
{
    for (int32_t i = 0; i < block.row_count; i++)
        ((int32_t *)block.cells)[i] =
            record_get_attempt_labels(source, block.first_row_index + i).cause;
}

static void write_name_table(Hdf5File *file, const char *table_name, const char *dimension_name,
                             const StringTable *names)
{
    const Hdf5Column columns[] = {
        hdf5_make_index_column(dimension_name),
        {"name", "1", "name used by the policy", CELL_TEXT, FROM_ARRAY(names->strings.data)},
    };
    WRITE_TABLE(file, table_name, names->strings.count, columns);
}

static void write_attempts(Hdf5File *file, const Record *record)
{
    const Attempt *attempts = record->attempts.data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("attempt"),
        {"job", "1", "row of /jobs", CELL_INT32, FROM_MEMBER(attempts, job)},
        {"start", "s", "allocation time", CELL_TIME, FROM_MEMBER(attempts, start)},
        {"end", "s", "release time", CELL_TIME, FROM_MEMBER(attempts, end)},
        {"gpus", "1", "allocated GPUs", CELL_INT32, FROM_MEMBER(attempts, gpus)},
        {"outcome", "1", "outcome of the attempt", CELL_ENUM, FROM_MEMBER(attempts, outcome),
         WITH_ENUM_NAMES(OUTCOME_NAMES)},
        {"notice", "s", "time of the preemption or eviction signal", CELL_TIME,
         FROM_MEMBER(attempts, notice_time)},
        {"by", "1", "row of /jobs of the preemptor, or -1", CELL_INT32,
         FROM_MEMBER(attempts, preemptor)},
        {"slowdown", "1", "run time relative to the best placement", CELL_DOUBLE,
         .source = attempts, .derive = derive_slowdowns},
        {"flavor", "1", "row of /flavors of the assigned flavor, or -1", CELL_INT32,
         .source = record, .derive = derive_flavors},
        {"reason", "1", "row of /reasons of the preemption reason, or -1", CELL_INT32,
         .source = record, .derive = derive_preemption_reasons},
    };
    /* `flavor` and `reason`, the last two columns, are omitted unless attempts have labels. */
    hdf5_write_table(file, "attempts", record->attempts.count, columns,
                     (int)G_N_ELEMENTS(columns) - (record->attempt_labels.count ? 0 : 2));
    if (!record->attempt_labels.count)
        return;
    write_name_table(file, "flavors", "flavor", &record->flavors);
    write_name_table(file, "reasons", "reason", &record->causes);
}

static void write_placements(Hdf5File *file, const Record *record)
{
    const Placement *placements = record->placements.data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("placement"),
        {"attempt", "1", "row of /attempts", CELL_INT32, FROM_MEMBER(placements, attempt)},
        {"node", "1", "row of /nodes", CELL_INT32, FROM_MEMBER(placements, node)},
        {"gpus", "1", "GPUs allocated on the node", CELL_INT32, FROM_MEMBER(placements, gpus)},
    };
    WRITE_TABLE(file, "placements", record->placements.count, columns);
}

static void write_conflicts(Hdf5File *file, const Record *record, const char *arbiter)
{
    const Conflict *rows = record->conflicts.data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("conflict"),
        {"time", "s", "time of the conflict", CELL_TIME, FROM_MEMBER(rows, time)},
        {"kind", "1", "rule that took precedence", CELL_ENUM, FROM_MEMBER(rows, kind),
         WITH_ENUM_NAMES(CONFLICT_NAMES)},
        {"job", "1", "row of /jobs of the blocked job", CELL_INT32, FROM_MEMBER(rows, job)},
        {"other", "1", "row of /jobs of the job that took precedence, or -1", CELL_INT32,
         FROM_MEMBER(rows, blocking_job)},
    };
    WRITE_TABLE(file, "conflicts", record->conflicts.count, columns);
    hid_t group = hdf5_check_status(file, H5Gopen2(file->id, "conflicts", H5P_DEFAULT));
    hdf5_set_text(file, group, "arbiter", arbiter);
    H5Gclose(group);
}

static void write_dry_run_preemptions(Hdf5File *file, const Record *record)
{
    const DryRunPreemption *rows = record->dry_run_preemptions.data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("eviction"),
        {"time", "s", "time of the would-be preemption signal", CELL_TIME, FROM_MEMBER(rows, time)},
        {"job", "1", "row of /jobs of the would-be victim", CELL_INT32, FROM_MEMBER(rows, job)},
        {"by", "1", "row of /jobs of the would-be preemptor", CELL_INT32,
         FROM_MEMBER(rows, preemptor)},
        {"lost_gpu_seconds", "GPU s", "work that the victim would have lost", CELL_DOUBLE,
         FROM_MEMBER(rows, lost_gpu_seconds)},
        {"checkpoint_gpu_seconds", "GPU s", "GPU time of the victim's notice and restore",
         CELL_DOUBLE, FROM_MEMBER(rows, checkpoint_gpu_seconds)},
    };
    WRITE_TABLE(file, "would_evict", record->dry_run_preemptions.count, columns);
}

static void write_standbys(Hdf5File *file, const Record *record)
{
    const Standby *rows = record->standbys.data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("standby"),
        {"job", "1", "row of /jobs", CELL_INT32, FROM_MEMBER(rows, job)},
        {"start", "s", "start of the standby interval", CELL_TIME, FROM_MEMBER(rows, start)},
        {"end", "s", "end of the standby interval", CELL_TIME, FROM_MEMBER(rows, end)},
        {"gpus", "1", "GPUs or quota held by the pending job", CELL_INT32, FROM_MEMBER(rows, gpus)},
    };
    if (record->standbys.count > 0)
        WRITE_TABLE(file, "standbys", record->standbys.count, columns);
}

static void write_stuck_jobs(Hdf5File *file, const IndexArray *stuck_jobs)
{
    const Hdf5Column columns[] = {
        hdf5_make_index_column("entry"),
        {"job", "1", "row of /jobs in a livelock or deadlock", CELL_INT32,
         FROM_ARRAY(stuck_jobs->data)},
    };
    if (stuck_jobs->count > 0)
        WRITE_TABLE(file, "stuck", stuck_jobs->count, columns);
}

static void write_obstacle_causes(Hdf5File *file, const Summary *summary)
{
    struct {
        const char *text;
        Obstacle obstacle;
    } rows[OBSTACLE_COUNT * MAX_LISTED_JOBS];
    int32_t row_count = 0;
    for (Obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
        FOR_EACH (cause, summary->unschedulable[obstacle].causes)
            rows[row_count++] = (typeof(*rows)){*cause, obstacle};
    const Hdf5Column columns[] = {
        hdf5_make_index_column("entry"),
        {"obstacle", "1", "why a job can never start", CELL_ENUM, FROM_MEMBER(rows, obstacle),
         WITH_ENUM_NAMES(OBSTACLE_NAMES)},
        {"text", "1", "the cause, for the first job that has it", CELL_TEXT,
         FROM_MEMBER(rows, text)},
    };
    if (row_count > 0)
        WRITE_TABLE(file, "obstacles", row_count, columns);
}

void record_tables_write(Hdf5File *file, const Scenario *scenario, const Record *record,
                         const Results *results)
{
    write_jobs(file, scenario, record, results->jobs);
    write_attempts(file, record);
    write_placements(file, record);
    write_conflicts(file, record, results->summary.arbiter);
    write_dry_run_preemptions(file, record);
    write_standbys(file, record);
    write_stuck_jobs(file, &record->stuck_jobs);
    write_obstacle_causes(file, &results->summary);
}
