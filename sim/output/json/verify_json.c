#include "sim/output/json/verify_json.h"

#include "sim/output/json/json.h"
#include "sim/output/text/verify_timeline.h"

static const char *const TEST_SOURCE_NAMES[TEST_SOURCE_COUNT] = {
    [SOURCE_TRACE] = "trace",   [SOURCE_BURST] = "burst",
    [SOURCE_STREAM] = "stream", [SOURCE_WHOLE_NODES] = "whole-nodes",
    [SOURCE_DRAIN] = "drain",   [SOURCE_AUDIT] = "audit",
    [SOURCE_RANDOM] = "search",
};

static json_t *run_counts_to_json(const int64_t run_counts[TEST_TIER_COUNT])
{
    return BUILD_JSON_OBJECT({
        {"trace", json_integer(run_counts[TIER_TRACE])},
        {"drills", json_integer(run_counts[TIER_DIRECTED])},
        {"search", json_integer(run_counts[TIER_RANDOM])},
    });
}

static json_t *cause_to_json(const ViolationCause *cause)
{
    if (!cause->key)
        return json_null();
    return BUILD_JSON_OBJECT({
        {"key", text_to_json(cause->key)},
        {"value", text_to_json(cause->value)},
        {"file", text_to_json(cause->location.file)},
        {"line", cause->location.line ? json_integer(cause->location.line) : json_null()},
        {"reason", text_to_json(cause->reason)},
    });
}

static json_t *fix_to_json(const FixResult *fix)
{
    if (!fix->is_verified)
        return json_null();
    json_t *assignments = json_array(), *regressed_promises = json_array();
    FOR_EACH (assignment, fix->assignments.strings)
        json_array_append_new(assignments, text_to_json(*assignment));
    FOR_EACH (promise_index, fix->regressed_promises)
        json_array_append_new(regressed_promises, json_integer(*promise_index));
    json_t *object = BUILD_JSON_OBJECT({
        {"set", assignments},
        {"also_breaks", regressed_promises},
    });
    if (fix->unschedulable_job_count > 0)
        json_object_set_new(object, "can_never_run", json_integer(fix->unschedulable_job_count));
    return object;
}

static json_t *timeline_to_json(const EventLog *log)
{
    g_auto(TimelineEntries) entries = format_timeline(log);
    json_t *array = json_array();
    FOR_EACH (entry, entries)
        json_array_append_new(array, BUILD_JSON_OBJECT({
                                         {"time", time_to_json(entry->event->time)},
                                         {"text", text_to_json(entry->text)},
                                     }));
    return array;
}

/* Returns the members that are present only for a broken promise. */
static json_t *violation_to_json(const PromiseReport *report)
{
    const Counterexample *counterexample = &report->counterexample;
    bool is_broken_on_trace = report->trace_result.verdict == VERDICT_BROKEN;
    return BUILD_JSON_OBJECT({
        {"on_trace", text_to_json(is_broken_on_trace ? report->trace_result.sentence : nullptr)},
        {"counterexample", text_to_json(counterexample->path)},
        {"shrunk", json_boolean(counterexample->is_shrunk)},
        {"jobs", json_integer(counterexample->job_count)},
        {"rows", json_integer(counterexample->template_count)},
        {"job", text_to_json(counterexample->witness_job_id)},
        {"timeline", timeline_to_json(&counterexample->event_log)},
        {"blame", cause_to_json(&report->fix.cause)},
        {"fix", fix_to_json(&report->fix)},
    });
}

static json_t *promise_report_to_json(const PromiseReport *report)
{
    const Promise *promise = report->promise;
    const PromiseResult *result = &report->result;
    json_t *object = BUILD_JSON_OBJECT({
        {"kind", text_to_json(PROMISE_KIND_NAMES[promise->kind])},
        {"subject", text_to_json(promise->subject)},
        {"verdict", text_to_json(VERDICT_NAMES[result->verdict])},
        {"implied", json_boolean(promise->is_implied)},
        {"runs", run_counts_to_json(report->exercised_counts)},
    });
    if (result->verdict != VERDICT_NOT_EXERCISED)
        json_object_update_new(object,
                               BUILD_JSON_OBJECT({
                                   {"source", text_to_json(TEST_SOURCE_NAMES[report->source])},
                                   {"worst", number_to_json(result->worst_value)},
                                   {"bound", number_to_json(result->bound)},
                                   {"units", text_to_json(result->units)},
                                   {"message", text_to_json(result->sentence)},
                               }));
    if (result->verdict == VERDICT_BROKEN)
        json_object_update_new(object, violation_to_json(report));
    return object;
}

json_t *verification_to_json(const Verification *verification, const char *scenario_name,
                             bool allow_unexercised)
{
    const Scenario *scenario = verification_get_scenario(verification);
    json_t *promises = json_array();
    FOR_EACH (report, verification->reports)
        json_array_append_new(promises, promise_report_to_json(report));
    return BUILD_JSON_OBJECT({
        {"name", text_to_json(scenario_name)},
        {"policy", text_to_json(verification->original.simulation.policy_name)},
        {"passed", json_boolean(!verification_fails(verification, allow_unexercised))},
        {"seed", json_integer((json_int_t)scenario->seed)},
        {"runs", run_counts_to_json(verification->run_counts)},
        {"promises", promises},
        {"assumptions", assumptions_to_json(&scenario->assumptions)},
    });
}
