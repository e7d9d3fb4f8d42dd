#include "sim/analysis/event_format.h"

#include "sim/analysis/common/record_queries.h"

constexpr int MAX_LISTED_NODES = 4;
/* The maximum length in bytes of the id and of the team name in a JobLabel. */
constexpr size_t MAX_LABEL_FIELD_LENGTH = 60;

/* Returns `text` as valid UTF-8, truncated at a character boundary. Free it with g_free. */
static char *make_label_field(const char *text)
{
    char *field = g_utf8_make_valid(text, -1);
    if (strlen(field) > MAX_LABEL_FIELD_LENGTH)
        *g_utf8_find_prev_char(field, field + MAX_LABEL_FIELD_LENGTH + 1) = '\0';
    return field;
}

JobLabel format_job_label(const Scenario *scenario, JobId id)
{
    const Job *job = &scenario->trace.jobs.data[id];
    IdBuffer id_buffer;
    g_autofree char *id_text =
        make_label_field(trace_format_job_id(&scenario->trace, id, &id_buffer));
    g_autofree char *team_name = make_label_field(scenario->teams.data[job->team].name);
    JobLabel label;
    g_snprintf(label.text, sizeof label.text, "job %s (%s, %s)", id_text, team_name,
               format_gpu_count(job->gpus).text);
    return label;
}

ShortString format_gpu_count(int64_t gpus)
{
    ShortString result = format_count(gpus);
    g_strlcat(result.text, gpus == 1 ? " GPU" : " GPUs", sizeof result.text);
    return result;
}

ShortString format_wait_duration(Millis duration)
{
    return duration >= NEVER ? (ShortString){"an unlimited time"}
                             : format_duration(to_seconds(duration));
}

ShortString format_timestamp(const Scenario *scenario, Millis time)
{
    ShortString result = {};
    if (scenario->trace.epoch != UNSET) {
        g_autoptr(GDateTime) utc_time =
            g_date_time_new_from_unix_utc((scenario->trace.epoch + time) / SECOND);
        g_autoptr(GDateTime) local_time =
            utc_time ? g_date_time_to_timezone(utc_time, scenario->timezone) : nullptr;
        g_autofree char *date_text = local_time ? g_date_time_format(local_time, "%F %T") : nullptr;
        if (date_text) {
            g_strlcpy(result.text, date_text, sizeof result.text);
            return result;
        }
    }
    int day_count = (int)(time / DAY);
    int prefix_length =
        day_count ? g_snprintf(result.text, sizeof result.text, "%dd ", day_count) : 0;
    g_snprintf(result.text + prefix_length, sizeof result.text - prefix_length, "%d:%02d:%02d",
               (int)(time % DAY / HOUR), (int)(time % HOUR / MINUTE),
               (int)(time % MINUTE / SECOND));
    return result;
}

static void append_node_names(GString *text, const Scenario *scenario, const Record *record,
                              const Attempt *attempt)
{
    int32_t node_count;
    const Placement *placements = attempt_get_placements(record, attempt, &node_count);
    for (int32_t i = 0; i < MIN(node_count, MAX_LISTED_NODES); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : " on ",
                               scenario->cluster.nodes.data[placements[i].node].name);
    if (node_count > MAX_LISTED_NODES)
        g_string_append_printf(text, " and %s more",
                               format_count(node_count - MAX_LISTED_NODES).text);
}

void append_start_event(GString *text, const Scenario *scenario, const Record *record,
                        const Attempt *attempt, const Attempt *previous_attempt)
{
    const Job *job = &scenario->trace.jobs.data[attempt->job];
    bool is_resized = previous_attempt && previous_attempt->outcome == OUTCOME_RESIZED;
    g_string_append(text, !previous_attempt ? "starts" : is_resized ? "continues" : "restarts");
    if (is_resized || attempt->gpus != job->gpus)
        g_string_append_printf(text, " with %s", format_gpu_count(attempt->gpus).text);
    append_node_names(text, scenario, record, attempt);
    if (attempt->work_start == attempt->start)
        return;
    bool is_replica = trace_is_replica(&scenario->trace, job);
    g_string_append_printf(text, ", and spends %s %s",
                           format_wait_duration(attempt->work_start - attempt->start).text,
                           is_resized   ? "resizing"
                           : is_replica ? "starting up"
                                        : "restoring its checkpoint");
}

/* `preposition` precedes the preemptor, if there is one. */
static void append_cause(GString *text, const Scenario *scenario, const Attempt *attempt,
                         const char *preposition)
{
    if (attempt->preemptor != NONE)
        g_string_append_printf(text, " %s %s", preposition,
                               format_job_label(scenario, attempt->preemptor).text);
    else if (attempt->outcome == OUTCOME_DRAINED)
        g_string_append(text, " because its node is taken out of service");
}

void append_notice_event(GString *text, const Scenario *scenario, const Attempt *attempt)
{
    bool is_eviction = attempt->outcome == OUTCOME_DRAINED && attempt->preemptor == NONE;
    g_string_append_printf(text, "receives the %s signal", is_eviction ? "eviction" : "preemption");
    append_cause(text, scenario, attempt, "on behalf of");
}

/* Also describes an eviction by a drain. */
static void append_preemption(GString *text, const Scenario *scenario, const Attempt *attempt)
{
    g_string_append(text, attempt->outcome == OUTCOME_CANCELLED ? "is preempted and cancelled"
                          : attempt->outcome == OUTCOME_DRAINED ? "is evicted"
                                                                : "is preempted");
    append_cause(text, scenario, attempt, "by");
    Millis notice_duration = attempt_get_notice_duration(attempt);
    if (attempt->wrote_checkpoint)
        g_string_append_printf(text, " after writing a checkpoint in %s",
                               format_wait_duration(notice_duration).text);
    else if (notice_duration > 0)
        g_string_append_printf(text, " when its notice of %s expires, with no checkpoint written",
                               format_wait_duration(notice_duration).text);
    else
        g_string_append(text, " with no notice");
}

void append_end_event(GString *text, const Scenario *scenario, const Attempt *attempt)
{
    /* The outcomes that append_preemption() describes have no entry. */
    static const char *const OUTCOME_TEXTS[OUTCOME_COUNT] = {
        [OUTCOME_COMPLETED] = "completes",
        [OUTCOME_NODE_FAILED] = "is terminated by a node failure",
        [OUTCOME_TIMEOUT] = "is terminated at its time limit",
        [OUTCOME_UNFINISHED] = "is still running when the run stops",
        [OUTCOME_RESIZED] = "is resized",
        [OUTCOME_WITHDRAWN] = "is cancelled by its user",
    };
    const char *outcome_text = OUTCOME_TEXTS[attempt->outcome];
    if (outcome_text)
        g_string_append(text, outcome_text);
    else
        append_preemption(text, scenario, attempt);
    if (attempt->outcome == OUTCOME_RESIZED)
        append_cause(text, scenario, attempt, "on behalf of");
    if (attempt->retained_work < attempt->work)
        g_string_append_printf(text, ", and loses %s of work",
                               format_wait_duration(attempt->work - attempt->retained_work).text);
    else if (!outcome_text)
        g_string_append(text, ", and loses no work");
}
