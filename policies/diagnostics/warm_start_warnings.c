#include "policies/diagnostics/warm_start_warnings.h"

#include "sim/trace/transform/warm_start.h"
#include "sim/util/units.h"

/* After 3 half-lives, usage from before the history has decayed to one eighth. */
constexpr int REQUIRED_HALF_LIVES = 3;

static void warn_if_history_too_short(Scenario *scenario, Millis required_duration,
                                      const char *requirement_text, FileLocation location)
{
    if (scenario->warm_start_end == 0)
        return;
    Millis history_duration =
        MAX(scenario->warm_start_end - find_first_recorded_end(&scenario->trace, 0), 0);
    if (history_duration < required_duration)
        scenario_add_warning(scenario, "short-history", location,
                             "the recorded history before the run (%s) is shorter than %s, so "
                             "teams' initial usage is underestimated",
                             format_duration(to_seconds(history_duration)).text, requirement_text);
}

void warm_start_check_half_life(Scenario *scenario, Millis half_life, FileLocation location)
{
    g_autofree char *requirement_text =
        g_strdup_printf("three half-lives of %s", format_duration(to_seconds(half_life)).text);
    warn_if_history_too_short(
        scenario, half_life ? REQUIRED_HALF_LIVES * half_life : NEVER,
        half_life ? requirement_text
                  : "the unlimited period over which usage accumulates without decay",
        location);
}

void warm_start_check_window(Scenario *scenario, Millis window, FileLocation location)
{
    g_autofree char *requirement_text =
        g_strdup_printf("the usage window of %s", format_duration(to_seconds(window)).text);
    warn_if_history_too_short(scenario, window, requirement_text, location);
}

bool warm_start_report_late_starts(Scenario *scenario, const Record *record, Millis replay_end_time,
                                   Error *error)
{
    const Trace *trace = &scenario->trace;
    g_autofree bool *has_started = TRY_NEW(bool, trace->jobs.count);
    if (!has_started)
        return set_out_of_memory_error(error);
    int64_t late_job_count = 0;
    FOR_EACH (attempt, record->attempts) {
        const Job *job = &trace->jobs.data[attempt->job];
        Millis expected_start_time =
            MAX(trace_get_replay_start(trace, job, replay_end_time), job->eligible_time);
        late_job_count += !has_started[attempt->job] && job->recorded_start != UNSET &&
                          expected_start_time < replay_end_time &&
                          attempt->start > expected_start_time;
        has_started[attempt->job] = true;
    }
    if (late_job_count)
        scenario_add_assumption(scenario, "recorded starts",
                                "Some jobs (count: %s) start later than recorded, because the "
                                "simulated cluster's capacity or limits block them.",
                                format_count(late_job_count).text);
    return true;
}
