#include "sim/experiment/verify/trace_slice.h"

#include "sim/experiment/verify/test_runner.h"

constexpr int MAX_SLICE_TEMPLATES = 8000;
constexpr int MAX_SLICE_OUTAGES = 2000;
constexpr int MAX_MERGED_SLICE_TEMPLATES = 200;

typedef enum {
    SLICE_WITNESS_JOBS, /* only the witness's job and its blocking jobs */
    SLICE_ACTIVE_JOBS,  /* also the jobs that are running at `start_time`, or submitted later */
    SLICE_ALL_JOBS,     /* also the jobs that are pending at `start_time` */
} SliceScope;

typedef struct {
    const TestHarness *harness;
    const Scenario *scenario; /* of the original run */
    const Record *record;
    const Witness *witness;
    Millis start_time, end_time;
    SliceScope scope;
} TraceSlice;

static TraceSlice make_witness_slice(const TestHarness *harness, const Witness *witness)
{
    const Simulation *original = harness->original;
    const Record *record = &original->record;
    return (TraceSlice){
        .harness = harness,
        .scenario = &original->scenario,
        .record = record,
        .witness = witness,
        .start_time = MAX(witness->start_time, 0),
        .end_time = witness->end_time == UNSET ? record->end : MIN(witness->end_time, record->end),
        .scope = SLICE_WITNESS_JOBS};
}

static bool witness_contains_job(const Witness *witness, JobId job_id)
{
    for (int32_t i = 0; i < witness->blocking_job_count; i++)
        if (witness->blocking_jobs[i] == job_id)
            return true;
    return job_id == witness->job;
}

/* Returns the harness's index for the team of `job`, or NONE. If the policy defines the teams, the
 * harness lacks the teams that appear only in the trace. */
static int32_t find_harness_team(const TraceSlice *slice, const Job *job)
{
    return string_table_find(&harness_get_scenario(slice->harness)->trace.teams,
                             slice->scenario->teams.data[job->team].name);
}

static void add_trace_job(const TraceSlice *slice, TestCase *test_case, JobId job_id,
                          Millis submit_time, Millis duration)
{
    const Job *job = &slice->scenario->trace.jobs.data[job_id];
    const JobAttributes *attributes = trace_get_attributes(&slice->scenario->trace, job);
    bool is_in_scope =
        witness_contains_job(slice->witness, job_id) ||
        (slice->scope != SLICE_WITNESS_JOBS && test_case->templates.count < MAX_SLICE_TEMPLATES);
    int32_t team = find_harness_team(slice, job);
    /* An included service generates its own replicas. */
    if (!is_in_scope || team == NONE ||
        (test_case->includes_services && attributes->service != NONE))
        return;
    JobTemplate template =
        job_template_make(team, job->job_class, job->gpus, submit_time, MAX(duration, 1));
    template.time_limit = job->time_limit;
    if (job->priority != slice->scenario->classes.data[job->job_class].priority)
        template.priority = job->priority;
    template.attributes = *attributes;
    template.trace_job = job_id;
    ARRAY_PUSH(test_case->templates, template);
}

/* A running job is submitted at the start of its attempt. If that attempt completed, its duration
 * is the work that remained. */
static void add_slice_jobs(const TraceSlice *slice, TestCase *test_case)
{
    const Trace *trace = &slice->scenario->trace;
    g_autoptr(GHashTable) running_jobs = g_hash_table_new(nullptr, nullptr);
    FOR_EACH (attempt, slice->record->attempts)
        if (attempt->start < slice->start_time && attempt->end >= slice->start_time) {
            const Job *job = &trace->jobs.data[attempt->job];
            g_hash_table_add(running_jobs, (void *)job);
            add_trace_job(slice, test_case, attempt->job, attempt->start,
                          attempt->outcome == OUTCOME_COMPLETED ? attempt->work : job->duration);
        }
    for (JobId job_id = 0;
         job_id < trace->jobs.count && trace->jobs.data[job_id].submit_time <= slice->end_time;
         job_id++) {
        const Job *job = &trace->jobs.data[job_id];
        Millis end_time = slice->record->job_results[job_id].end;
        bool has_ended = end_time != UNSET && end_time <= slice->start_time;
        if (has_ended || g_hash_table_contains(running_jobs, job))
            continue;
        if (witness_contains_job(slice->witness, job_id) || slice->scope == SLICE_ALL_JOBS ||
            job->submit_time >= slice->start_time)
            add_trace_job(slice, test_case, job_id, MAX(job->eligible_time, slice->start_time),
                          job->duration);
    }
}

/* Coalesces a single-node `outage` with an identical outage of the preceding nodes. */
static void add_node_outage(TestCase *test_case, OutageSpec outage)
{
    FOR_EACH (existing_outage, test_case->outages)
        if (existing_outage->kind == outage.kind &&
            existing_outage->start_time == outage.start_time &&
            existing_outage->duration == outage.duration &&
            existing_outage->first_node_index + existing_outage->node_count ==
                outage.first_node_index) {
            existing_outage->node_count++;
            return;
        }
    if (test_case->outages.count < MAX_SLICE_OUTAGES)
        ARRAY_PUSH(test_case->outages, outage);
}

static void add_slice_outages(const TraceSlice *slice, TestCase *test_case)
{
    FOR_EACH (recorded_outage, slice->record->outages) {
        if (recorded_outage->start > slice->end_time ||
            (recorded_outage->end != UNSET &&
             recorded_outage->end <= MAX(slice->start_time, recorded_outage->start)))
            continue;
        OutageSpec outage = {.kind = recorded_outage->kind,
                             .start_time = recorded_outage->start,
                             .duration = recorded_outage->end == UNSET
                                             ? NEVER
                                             : recorded_outage->end - recorded_outage->start,
                             .notice = UNSET,
                             .first_node_index = recorded_outage->node,
                             .node_count = 1};
        FOR_EACH (event, slice->scenario->outages)
            if (event->kind == OUTAGE_EVICT && outage.kind == OUTAGE_EVICT &&
                event->start == outage.start_time)
                outage.notice = event->notice;
        add_node_outage(test_case, outage);
    }
}

/* Converts `test_case` from trace time to harness time, and clears `test_case` unless the
 * promise is broken. */
static bool accept_case_if_promise_breaks(const TestHarness *harness, int32_t promise_index,
                                          TestCase *test_case)
{
    test_case_shift_times(test_case, harness->trace_time_offset);
    if (test_case_breaks_promise(harness, test_case, promise_index))
        return true;
    test_case_clear(test_case);
    return false;
}

static bool try_slice(const TestHarness *harness, int32_t promise_index, const TraceSlice *slice,
                      TestCase *test_case)
{
    bool includes_services = harness_get_promise(harness, promise_index)->kind == PROMISE_SERVED;
    *test_case = (TestCase){.source = SOURCE_TRACE,
                            .includes_services = includes_services,
                            .stop_time = includes_services ? MAX(slice->end_time, 1) : 0};
    add_slice_jobs(slice, test_case);
    add_slice_outages(slice, test_case);
    return accept_case_if_promise_breaks(harness, promise_index, test_case);
}

bool find_trace_slice(const TestHarness *harness, int32_t promise_index, const Witness *witness,
                      TestCase *test_case)
{
    TraceSlice slice = make_witness_slice(harness, witness);
    for (; slice.scope < SLICE_ALL_JOBS; slice.scope++)
        if (try_slice(harness, promise_index, &slice, test_case))
            return true;
    /* An earlier start reproduces more of the policy's state, such as decayed usage. */
    Millis witness_start_time = slice.start_time;
    for (Millis lookback = HOUR;; lookback *= 6) {
        if (try_slice(harness, promise_index, &slice, test_case))
            return true;
        if (slice.start_time == 0)
            return false;
        slice.start_time = MAX(witness_start_time - lookback, 0);
    }
}

typedef enum {
    GROUP_WITNESS_TEAM_AND_OTHERS,
    GROUP_BY_TEAM_AND_CLASS,
    MERGE_GROUPING_COUNT
} MergeGrouping;

/* Merges the jobs that are running at the slice's start into one job per group, which runs until
 * just after the slice's end. */
static void add_merged_running_jobs(const TraceSlice *slice, MergeGrouping grouping,
                                    TestCase *test_case)
{
    const Job *jobs = slice->scenario->trace.jobs.data;
    int32_t witness_team = find_harness_team(slice, &jobs[slice->witness->job]);
    Millis submit_time = MAX(slice->start_time - MINUTE, 0);
    FOR_EACH (attempt, slice->record->attempts) {
        if (attempt->start > slice->start_time || attempt->end <= slice->start_time)
            continue;
        const Job *job = &jobs[attempt->job];
        int32_t team = find_harness_team(slice, job);
        if (team == NONE)
            continue;
        JobTemplate *group_template = nullptr;
        FOR_EACH (template, test_case->templates)
            if (grouping == GROUP_BY_TEAM_AND_CLASS
                    ? template->team == team && template->job_class == job->job_class
                    : (template->team == witness_team) == (team == witness_team))
                group_template = template;
        if (group_template)
            group_template->gpus += attempt->gpus;
        else if (test_case->templates.count < MAX_MERGED_SLICE_TEMPLATES)
            ARRAY_PUSH(test_case->templates,
                       job_template_make(team, job->job_class, attempt->gpus, submit_time,
                                         slice->end_time - submit_time + 1));
    }
}

/* Returns the job of `attempt` if it was eligible at the slice's start and started within the
 * slice, ahead of the witness's job. Otherwise returns nullptr. */
static const Job *get_job_if_started_ahead(const TraceSlice *slice, const Attempt *attempt)
{
    const Job *job = &slice->scenario->trace.jobs.data[attempt->job];
    bool has_started_ahead = attempt->start > slice->start_time &&
                             attempt->start <= slice->end_time &&
                             attempt->job != slice->witness->job;
    return has_started_ahead && job->eligible_time <= slice->start_time ? job : nullptr;
}

/* Adds each job ahead of the witness's job that has more than half the GPUs of the largest job
 * ahead, since large jobs contribute most to the delay. */
static void add_large_jobs_ahead(const TraceSlice *slice, TestCase *test_case)
{
    int32_t max_gpus = 0;
    FOR_EACH (attempt, slice->record->attempts) {
        const Job *job = get_job_if_started_ahead(slice, attempt);
        if (job)
            max_gpus = MAX(max_gpus, job->gpus);
    }
    FOR_EACH (attempt, slice->record->attempts) {
        const Job *job = get_job_if_started_ahead(slice, attempt);
        if (job && job->gpus > max_gpus / 2 &&
            test_case->templates.count < MAX_MERGED_SLICE_TEMPLATES)
            add_trace_job(slice, test_case, attempt->job, MAX(slice->start_time, 1), job->duration);
    }
}

/* A merged job that can never start would itself break a promise about waits. */
static bool are_all_jobs_schedulable(const TestHarness *harness, const TestCase *test_case)
{
    g_auto(Evaluation) evaluation = {};
    return run_test_case(harness, test_case, nullptr, 0, &evaluation, &(Error){}) &&
           count_unschedulable_jobs(&evaluation.simulation) == 0;
}

bool find_merged_trace_slice(const TestHarness *harness, int32_t promise_index,
                             const Witness *witness, TestCase *test_case)
{
    if (witness->job == NONE)
        return false;
    TraceSlice slice = make_witness_slice(harness, witness);
    slice.scope = SLICE_ALL_JOBS;
    for (MergeGrouping grouping = 0; grouping < MERGE_GROUPING_COUNT; grouping++) {
        *test_case = (TestCase){.source = SOURCE_TRACE};
        add_merged_running_jobs(&slice, grouping, test_case);
        add_large_jobs_ahead(&slice, test_case);
        add_trace_job(&slice, test_case, witness->job, MAX(slice.start_time, 1),
                      slice.scenario->trace.jobs.data[witness->job].duration);
        add_slice_outages(&slice, test_case);
        if (are_all_jobs_schedulable(harness, test_case) &&
            accept_case_if_promise_breaks(harness, promise_index, test_case))
            return true;
        test_case_clear(test_case);
    }
    return false;
}
