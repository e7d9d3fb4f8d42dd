#include "sim/output/text/job_explanation.h"

#include "sim/analysis/event_format.h"
#include "sim/analysis/job_totals.h"
#include "sim/model/obstacle_cause.h"
#include "sim/output/text/footnotes.h"
#include "sim/output/text/wait_reasons.h"

/* A segment is a sequence of consecutive wait intervals with the same reason and cause. A wait with
 * more than MAX_WAIT_SEGMENTS segments is grouped by reason instead of listed in time order. */
constexpr int MAX_WAIT_SEGMENTS = 6;
/* The number of first attempts, and of last attempts, that the timeline shows. */
constexpr int ATTEMPTS_AT_EACH_END = 15;

typedef struct {
    TextBuffer *buffer;
    const Scenario *scenario;
    const Record *record;
    GString *line_buffer; /* the line under construction */
} JobTimelineFormatter;

/* Renders `formatter->line_buffer` as the timeline entry at `time`, then clears that buffer. */
static void render_timeline_entry(const JobTimelineFormatter *formatter, Millis time)
{
    text_append_line(formatter->buffer, STYLE_PLAIN, "- %s  %s.",
                     format_timestamp(formatter->scenario, time).text, formatter->line_buffer->str);
    g_string_truncate(formatter->line_buffer, 0);
}

static bool have_same_reason(const WaitInterval *a, const WaitInterval *b)
{
    return a->reason == b->reason && g_strcmp0(a->cause, b->cause) == 0;
}

/* Returns `detail`, or nullptr if `detail` is empty or equal to `cause`. */
static const char *get_displayed_detail(const char *detail, const char *cause)
{
    return detail && *detail && g_strcmp0(detail, cause) != 0 ? detail : nullptr;
}

/* Wait intervals with the same reason and cause. Only the detail of `longest_interval` is shown. */
typedef struct {
    Millis total_duration;
    const WaitInterval *longest_interval;
} WaitGroup;

static void add_to_wait_group(WaitGroup *group, const WaitInterval *interval)
{
    group->total_duration += interval->end - interval->start;
    if (!group->longest_interval ||
        interval->end - interval->start >
            group->longest_interval->end - group->longest_interval->start)
        group->longest_interval = interval;
}

/* Renders the duration and reason of `group`, prefixed by `formatter->line_buffer`. A second line
 * shows the blocking job and the policy's detail message, if either exists. */
static void render_wait_group(const JobTimelineFormatter *formatter, WaitGroup group)
{
    const WaitInterval *interval = group.longest_interval;
    g_assert(interval);
    GString *text = formatter->line_buffer;
    int indent_width = (int)strspn(text->str, " -");
    g_autofree char *reason_text = describe_wait_reason(interval->reason, interval->cause);
    text_append_line(formatter->buffer, STYLE_PLAIN, "%s%s (%s): %s.", text->str,
                     format_wait_duration(group.total_duration).text,
                     REASON_NAMES[interval->reason], reason_text);
    g_string_truncate(text, 0);
    if (interval->blocking_job != NONE)
        g_string_append_printf(text, "%s is ahead in the queue",
                               format_job_label(formatter->scenario, interval->blocking_job).text);
    const char *detail = get_displayed_detail(interval->detail, interval->cause);
    if (detail)
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", detail);
    if (text->len > 0)
        text_append_line(formatter->buffer, STYLE_DIM, "%*sAt %s, %s.", indent_width + 2, "",
                         format_timestamp(formatter->scenario, interval->start).text, text->str);
    g_string_truncate(text, 0);
}

static void render_waits_by_reason(const JobTimelineFormatter *formatter,
                                   const WaitInterval *first_interval,
                                   const WaitInterval *end_interval)
{
    ARRAY(WaitGroup) groups = {};
    for (const WaitInterval *interval = first_interval; interval < end_interval; interval++) {
        int32_t group_index = 0;
        while (group_index < groups.count &&
               !have_same_reason(groups.data[group_index].longest_interval, interval))
            group_index++;
        if (group_index == groups.count)
            ARRAY_PUSH(groups, (WaitGroup){});
        add_to_wait_group(&groups.data[group_index], interval);
    }
    g_string_printf(formatter->line_buffer, "is pending for %s, for alternating reasons",
                    format_wait_duration(end_interval[-1].end - first_interval->start).text);
    render_timeline_entry(formatter, first_interval->start);
    for (WaitReason reason = 0; reason < REASON_COUNT; reason++)
        FOR_EACH (group, groups)
            if (group->longest_interval->reason == reason) {
                g_string_assign(formatter->line_buffer, "  - ");
                render_wait_group(formatter, *group);
            }
    ARRAY_FREE(groups);
}

/* Renders the intervals in [`first_interval`, `end_interval`), between which no attempt starts. */
static void render_waits(const JobTimelineFormatter *formatter, const WaitInterval *first_interval,
                         const WaitInterval *end_interval)
{
    int32_t segment_count = 0;
    for (const WaitInterval *interval = first_interval; interval < end_interval; interval++)
        segment_count += interval == first_interval || !have_same_reason(interval, interval - 1);
    if (segment_count > MAX_WAIT_SEGMENTS) {
        render_waits_by_reason(formatter, first_interval, end_interval);
        return;
    }
    for (const WaitInterval *interval = first_interval; interval < end_interval;
         first_interval = interval) {
        WaitGroup group = {};
        for (; interval < end_interval && have_same_reason(interval, first_interval); interval++)
            add_to_wait_group(&group, interval);
        g_string_printf(formatter->line_buffer, "- %s  is pending for ",
                        format_timestamp(formatter->scenario, first_interval->start).text);
        render_wait_group(formatter, group);
    }
}

static void render_attempt(const JobTimelineFormatter *formatter, const Attempt *attempt,
                           const Attempt *previous_attempt)
{
    append_start_event(formatter->line_buffer, formatter->scenario, formatter->record, attempt,
                       previous_attempt);
    const char *flavor = attempt_get_flavor(formatter->record, attempt),
               *cause = attempt_get_cause(formatter->record, attempt);
    if (flavor)
        g_string_append_printf(formatter->line_buffer, " (flavor %s)", flavor);
    render_timeline_entry(formatter, attempt->start);
    if (attempt_get_notice_duration(attempt) > 0) {
        append_notice_event(formatter->line_buffer, formatter->scenario, attempt);
        if (cause)
            g_string_append_printf(formatter->line_buffer, ": %s", cause);
        render_timeline_entry(formatter, attempt->notice_time);
    }
    append_end_event(formatter->line_buffer, formatter->scenario, attempt);
    if (cause && attempt_get_notice_duration(attempt) <= 0)
        g_string_append_printf(formatter->line_buffer, ": %s", cause);
    render_timeline_entry(formatter, attempt->end);
}

static void render_timeline(const JobTimelineFormatter *formatter, const JobHistory *history)
{
    const Attempt *const *attempts = history->attempts.data;
    int32_t attempt_count = history->attempts.count, end_wait_index = 0;
    /* Iteration i renders the waits before attempt i, and then attempt i. The extra iteration
     * renders the waits after the last attempt. */
    for (int32_t i = 0; i <= attempt_count; i++) {
        int32_t first_wait_index = end_wait_index;
        while (
            end_wait_index < history->waits.count &&
            (i == attempt_count || history->waits.data[end_wait_index].start < attempts[i]->start))
            end_wait_index++;
        bool is_shown = i < ATTEMPTS_AT_EACH_END || i >= attempt_count - ATTEMPTS_AT_EACH_END;
        if (!is_shown && i == ATTEMPTS_AT_EACH_END)
            text_append_line(formatter->buffer, STYLE_DIM,
                             "%s more attempts not shown; --json lists all.",
                             format_count(attempt_count - 2 * ATTEMPTS_AT_EACH_END).text);
        if (is_shown && first_wait_index < end_wait_index)
            render_waits(formatter, &history->waits.data[first_wait_index],
                         &history->waits.data[end_wait_index]);
        if (is_shown && i < attempt_count)
            render_attempt(formatter, attempts[i], i ? attempts[i - 1] : nullptr);
    }
}

static void render_final_wait(const JobTimelineFormatter *formatter, const WaitEvent *wait_event)
{
    g_autofree char *reason_text = describe_wait_reason(wait_event->reason, wait_event->cause);
    g_string_printf(formatter->line_buffer, "is still pending at the end of the run (%s): %s",
                    REASON_NAMES[wait_event->reason], reason_text);
    const char *detail = get_displayed_detail(wait_event->detail, wait_event->cause);
    if (detail)
        g_string_append_printf(formatter->line_buffer, "; %s", detail);
    render_timeline_entry(formatter, wait_event->start);
}

static void render_totals(const JobTimelineFormatter *formatter, const JobHistory *history)
{
    static const char *const FINAL_STATE_TEXTS[JOB_STATE_COUNT] = {
        [JOB_COMPLETED] = "The job completed",
        [JOB_TIMEOUT] = "The job timed out",
        [JOB_CANCELLED] = "The job was cancelled",
        [JOB_NEVER_STARTED] = "The job never started",
        [JOB_UNFINISHED] = "The job was unfinished when the run stopped",
    };
    JobTotals totals = compute_job_totals(history);
    const JobResult *result = &formatter->record->job_results[history->job];
    GString *text = g_string_assign(formatter->line_buffer, FINAL_STATE_TEXTS[result->state]);
    if (result->obstacle != OBSTACLE_NONE) {
        g_autofree char *cause =
            describe_obstacle_cause(formatter->scenario, formatter->record, history->job);
        g_string_append_printf(text, ", because it %s", cause);
        if (history->rejection_reason && !strstr(cause, history->rejection_reason))
            g_string_append_printf(text, " (%s)", history->rejection_reason);
    } else if (history->rejection_reason) {
        g_string_append_printf(text, ", and was rejected: %s", history->rejection_reason);
    }
    FOR_EACH (stuck_job, formatter->record->stuck_jobs)
        if (*stuck_job == history->job)
            g_string_append(text, ", because it was in a livelock or deadlock");
    g_autofree char *reasons_text = format_wait_reasons(totals.wait_by_reason);
    if (totals.wait > 0)
        g_string_append_printf(text, ". Total wait: %s (%s)", format_duration(totals.wait).text,
                               reasons_text);
    if (totals.preemption_count > 0)
        g_string_append_printf(text, ". It was preempted %s time%s",
                               format_count(totals.preemption_count).text,
                               totals.preemption_count == 1 ? "" : "s");
    if (totals.lost_work > 0)
        g_string_append_printf(text, ". It lost %s of work",
                               format_duration(totals.lost_work).text);
    text_append_newline(formatter->buffer);
    text_append_line(formatter->buffer, STYLE_PLAIN, "%s.", text->str);
}

void render_job_explanation(TextBuffer *buffer, const Scenario *scenario, const Record *record,
                            const char *policy_name, const JobHistory *history)
{
    const Job *job = &scenario->trace.jobs.data[history->job];
    g_autoptr(GString) line_buffer = g_string_new("is submitted");
    JobTimelineFormatter formatter = {buffer, scenario, record, line_buffer};
    text_append_line(buffer, STYLE_BOLD, "Timeline of %s under %s",
                     format_job_label(scenario, history->job).text, policy_name);
    text_append_line(buffer, STYLE_PLAIN, "Class %s, priority %d, %s of work",
                     scenario->classes.data[job->job_class].name, job->priority,
                     format_wait_duration(job->duration).text);
    text_append_newline(buffer);
    if (job->eligible_time > job->submit_time)
        g_string_append_printf(line_buffer, ", and is not eligible until %s",
                               format_timestamp(scenario, job->eligible_time).text);
    render_timeline_entry(&formatter, job->submit_time);
    render_timeline(&formatter, history);
    if (history->final_wait)
        render_final_wait(&formatter, history->final_wait);
    render_totals(&formatter, history);
    render_assumptions(buffer, &scenario->assumptions);
}
