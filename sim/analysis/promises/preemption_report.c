#include "sim/analysis/promises/preemption_report.h"

#include "sim/analysis/event_format.h"

void report_worst_preemption(const PromiseCheck *check, const Attempt *attempt,
                             const char *bound_text)
{
    PromiseResult *result = check->result;
    result->witness = witness_from_job(check->record_index, attempt->job,
                                       (Interval){attempt_get_work_end(attempt), attempt->end});
    if (result->verdict == VERDICT_BROKEN)
        witness_add_blocking_job(&result->witness, attempt->preemptor);
    g_autoptr(GString) event_text = g_string_new(nullptr);
    append_end_event(event_text, check->scenario, attempt);
    promise_result_set_sentence(result, "At %s, %s %s; the promise %s %s.",
                                format_timestamp(check->scenario, attempt->end).text,
                                format_job_label(check->scenario, attempt->job).text,
                                event_text->str, bound_text, format_duration(result->bound).text);
}
