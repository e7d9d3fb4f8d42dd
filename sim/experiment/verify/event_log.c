#include "sim/experiment/verify/event_log.h"

#include "sim/analysis/event_format.h"
#include "sim/experiment/verify/scenario_builder.h"

constexpr int MAX_LOGGED_TEMPLATES = 10;
constexpr int MAX_LOGGED_OUTAGES = 10;
constexpr int MAX_LOGGED_WAIT_REASONS = 3;

typedef struct {
    const Scenario *scenario;
    const Record *record;
    const Witness *witness;
    EventLog log;
} EventLogBuilder;

static const char *intern_string(EventLogBuilder *builder, const char *text)
{
    return g_string_chunk_insert_const(builder->log.strings, text);
}

static const char *intern_job_id(EventLogBuilder *builder, JobId job)
{
    IdBuffer buffer;
    return intern_string(builder, trace_format_job_id(&builder->scenario->trace, job, &buffer));
}

static void add_event(EventLogBuilder *builder, LoggedEvent event)
{
    if (builder->witness->end_time != UNSET && event.time > builder->witness->end_time)
        return;
    event.timestamp = format_timestamp(builder->scenario, event.time);
    ARRAY_PUSH(builder->log.events, event);
}

static void add_attempt_event(EventLogBuilder *builder, LoggedEventKind event_kind, Millis time,
                              JobId job, const GString *clause)
{
    add_event(builder, (LoggedEvent){.kind = event_kind,
                                     .time = time,
                                     .job_id = intern_job_id(builder, job),
                                     .clause = intern_string(builder, clause->str)});
}

/* An immediate first start is part of the submit event, and is not logged here. */
static void log_attempt(EventLogBuilder *builder, const Attempt *attempt,
                        const Attempt *previous_attempt)
{
    const Scenario *scenario = builder->scenario;
    g_autoptr(GString) clause = g_string_new(nullptr);
    if (previous_attempt || attempt->start > scenario->trace.jobs.data[attempt->job].submit_time) {
        append_start_event(clause, scenario, builder->record, attempt, previous_attempt);
        add_attempt_event(builder, LOGGED_START, attempt->start, attempt->job, clause);
    }
    if (attempt_get_notice_duration(attempt) > 0) {
        append_notice_event(g_string_truncate(clause, 0), scenario, attempt);
        add_attempt_event(builder, LOGGED_NOTICE, attempt->notice_time, attempt->job, clause);
    }
    append_end_event(g_string_truncate(clause, 0), scenario, attempt);
    bool is_interrupted =
        attempt->outcome == OUTCOME_NODE_FAILED || attempt->notice_time == attempt->end;
    add_attempt_event(builder, is_interrupted ? LOGGED_INTERRUPTION : LOGGED_END, attempt->end,
                      attempt->job, clause);
}

/* `template` and `first_attempt` may be nullptr. */
static void log_submission(EventLogBuilder *builder, JobId job_id, const JobTemplate *template,
                           const Attempt *first_attempt)
{
    const Scenario *scenario = builder->scenario;
    const Job *job = &scenario->trace.jobs.data[job_id];
    LoggedEvent event = {
        .kind = LOGGED_SUBMIT,
        .time = job->submit_time,
        .job_id = intern_job_id(builder, job_id),
        .submission = {.team = intern_string(builder, scenario->teams.data[job->team].name),
                       .job_class =
                           intern_string(builder, scenario->classes.data[job->job_class].name),
                       .gpus = job->gpus,
                       .node_count = trace_get_attributes(&scenario->trace, job)->node_count,
                       .duration = job->duration,
                       .job_count = template ? template->job_count : 1,
                       .repeat_interval = template ? template->repeat_interval : 0}};
    if (first_attempt && first_attempt->start == job->submit_time) {
        g_autoptr(GString) clause = g_string_new(nullptr);
        append_start_event(clause, scenario, builder->record, first_attempt, nullptr);
        event.clause = intern_string(builder, clause->str);
    }
    add_event(builder, event);
}

static void log_job(EventLogBuilder *builder, JobId job, const JobTemplate *template)
{
    const Attempt *first_attempt = nullptr, *previous_attempt = nullptr;
    FOR_EACH (attempt, builder->record->attempts)
        if (attempt->job == job) {
            log_attempt(builder, attempt, previous_attempt);
            first_attempt = first_attempt ? first_attempt : attempt;
            previous_attempt = attempt;
        }
    log_submission(builder, job, template, first_attempt);
}

static bool is_wait_logged(const EventLog *log, const WaitEvent *wait_event)
{
    FOR_EACH (event, log->events)
        if (event->kind == LOGGED_WAIT && event->wait.reason == wait_event->reason &&
            g_strcmp0(event->wait.cause, wait_event->cause) == 0)
            return true;
    return false;
}

/* Logs the first occurrence of each reason and cause for which the witness's job is pending. */
static void log_wait_reasons(EventLogBuilder *builder)
{
    int32_t logged_count = 0;
    FOR_EACH (wait_event, builder->record->traced_waits) {
        if (wait_event->start >= builder->witness->end_time ||
            wait_event->reason == REASON_PREEMPTION || is_wait_logged(&builder->log, wait_event) ||
            logged_count++ >= MAX_LOGGED_WAIT_REASONS)
            continue;
        add_event(builder, (LoggedEvent){.kind = LOGGED_WAIT,
                                         .time = wait_event->start,
                                         .job_id = intern_job_id(builder, builder->witness->job),
                                         .wait = {wait_event->reason, wait_event->cause}});
    }
}

static void log_outage(EventLogBuilder *builder, const OutageSpec *spec)
{
    const Node *nodes = &builder->scenario->cluster.nodes.data[spec->first_node_index];
    LoggedOutage outage = {*spec, intern_string(builder, nodes[0].name),
                           intern_string(builder, nodes[spec->node_count - 1].name)};
    add_event(builder,
              (LoggedEvent){.kind = LOGGED_OUTAGE, .time = spec->start_time, .outage = outage});
}

/* Logs the first job of each template. Returns whether the witness's job is among the logged jobs.
 */
static bool log_templates(EventLogBuilder *builder, const TestHarness *harness,
                          const TestCase *test_case)
{
    const Trace *trace = &builder->scenario->trace;
    bool includes_witness_job = false;
    for (JobId job = 0; job < trace->jobs.count; job++)
        FOR_EACH (template, test_case->templates) {
            IdBuffer buffer;
            g_autofree char *template_job_id = format_template_job_id(harness, test_case, template);
            if (g_str_equal(template_job_id, trace_format_job_id(trace, job, &buffer))) {
                log_job(builder, job, template);
                includes_witness_job |= job == builder->witness->job;
                break;
            }
        }
    return includes_witness_job;
}

static int compare_events(const void *left, const void *right, void *)
{
    const LoggedEvent *left_event = left, *right_event = right;
    if (left_event->time != right_event->time)
        return left_event->time < right_event->time ? -1 : 1;
    return (int)left_event->kind - (int)right_event->kind;
}

EventLog event_log_build(const Simulation *simulation, const TestHarness *harness,
                         const TestCase *test_case, const Witness *witness)
{
    EventLogBuilder builder = {.scenario = &simulation->scenario,
                               .record = &simulation->record,
                               .witness = witness,
                               .log.strings = g_string_chunk_new(1024)};
    bool is_witness_job_logged = false;
    if (test_case && test_case->templates.count <= MAX_LOGGED_TEMPLATES)
        is_witness_job_logged = log_templates(&builder, harness, test_case);
    else
        for (int32_t i = 0; i < witness->blocking_job_count; i++)
            if (witness->blocking_jobs[i] != witness->job)
                log_job(&builder, witness->blocking_jobs[i], nullptr);
    if (witness->job != NONE && !is_witness_job_logged)
        log_job(&builder, witness->job, nullptr);
    for (int32_t i = 0; test_case && i < MIN(test_case->outages.count, MAX_LOGGED_OUTAGES); i++)
        log_outage(&builder, &test_case->outages.data[i]);
    log_wait_reasons(&builder);
    /* g_qsort_with_data is stable. */
    g_qsort_with_data(builder.log.events.data, builder.log.events.count, sizeof(LoggedEvent),
                      compare_events, nullptr);
    return builder.log;
}

void event_log_clear(EventLog *log)
{
    ARRAY_FREE(log->events);
    g_clear_pointer(&log->strings, g_string_chunk_free);
}
