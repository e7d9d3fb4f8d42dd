#include "sim/output/text/verify_timeline.h"

#include "sim/analysis/event_format.h"
#include "sim/output/text/wait_reasons.h"

constexpr int MAX_TIMELINE_ENTRIES = 24;

static char *format_submit_event(const LoggedEvent *event)
{
    const LoggedSubmit *submission = &event->submission;
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%s submits %s (%s, %s", submission->team, event->job_id,
                    submission->job_class, format_gpu_count(submission->gpus).text);
    if (submission->node_count > 1)
        g_string_append_printf(text, " over %s nodes", format_count(submission->node_count).text);
    g_string_append_printf(text, " for %s)",
                           format_duration(to_seconds(submission->duration)).text);
    if (event->clause)
        g_string_append_printf(text, ", which %s", event->clause);
    if (submission->job_count > 1 && submission->repeat_interval)
        g_string_append_printf(text, ". The submission repeats every %s, %s times in total",
                               format_duration(to_seconds(submission->repeat_interval)).text,
                               format_count(submission->job_count).text);
    else if (submission->job_count > 1)
        g_string_append_printf(text, ", and %s more of the same",
                               format_count(submission->job_count - 1).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static char *format_outage_event(const LoggedOutage *outage)
{
    static const char *const KIND_DESCRIPTIONS[] = {[OUTAGE_DRAIN] = "A drain",
                                                    [OUTAGE_EVICT] = "A drain with evictions",
                                                    [OUTAGE_FAIL] = "A failure"};
    const OutageSpec *spec = &outage->spec;
    g_autofree char *node_range =
        spec->node_count == 1
            ? g_strdup(outage->first_node_name)
            : g_strconcat(outage->first_node_name, " to ", outage->last_node_name, nullptr);
    return g_strdup_printf(
        "%s takes %s out of service for %s.", KIND_DESCRIPTIONS[spec->kind], node_range,
        spec->duration == NEVER ? "the rest of the run"
                                : format_duration(to_seconds(spec->duration)).text);
}

static char *format_event(const LoggedEvent *event)
{
    switch (event->kind) {
    case LOGGED_SUBMIT:
        return format_submit_event(event);
    case LOGGED_OUTAGE:
        return format_outage_event(&event->outage);
    case LOGGED_WAIT: {
        g_autofree char *reason_text = describe_wait_reason(event->wait.reason, event->wait.cause);
        return g_strdup_printf("%s is pending: %s.", event->job_id, reason_text);
    }
    default:
        return g_strdup_printf("%s %s.", event->job_id, event->clause);
    }
}

TimelineEntries format_timeline(const EventLog *log)
{
    TimelineEntries entries = {};
    int32_t event_count = log->events.count;
    int32_t omitted_count =
        event_count > MAX_TIMELINE_ENTRIES ? event_count - MAX_TIMELINE_ENTRIES + 1 : 0;
    for (int32_t i = 0; i < event_count;) {
        const LoggedEvent *event = &log->events.data[i];
        bool is_placeholder = omitted_count > 0 && i == MAX_TIMELINE_ENTRIES / 2;
        char *text = is_placeholder
                         ? g_strdup_printf("(%s more events)", format_count(omitted_count).text)
                         : format_event(event);
        ARRAY_PUSH(entries, ((TimelineEntry){event, text}));
        i += is_placeholder ? omitted_count : 1;
    }
    return entries;
}

void timeline_entries_clear(TimelineEntries *entries)
{
    FOR_EACH (entry, *entries)
        g_free(entry->text);
    ARRAY_FREE(*entries);
}
