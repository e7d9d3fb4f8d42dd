#include "sim/output/json/job_explanation.h"

#include "sim/analysis/common/record_queries.h"
#include "sim/analysis/job_totals.h"
#include "sim/output/json/json.h"

static json_t *attempt_to_json(const Scenario *scenario, const Record *record,
                               const Attempt *attempt)
{
    json_t *nodes = json_array();
    int32_t placement_count;
    const Placement *placements = attempt_get_placements(record, attempt, &placement_count);
    for (int32_t i = 0; i < placement_count; i++)
        json_array_append_new(nodes,
                              text_to_json(scenario->cluster.nodes.data[placements[i].node].name));
    json_t *object = BUILD_JSON_OBJECT({
        {"start", time_to_json(attempt->start)},
        {"end", time_to_json(attempt->end)},
        {"gpus", json_integer(attempt->gpus)},
        {"nodes", nodes},
        {"outcome", json_string(OUTCOME_NAMES[attempt->outcome])},
        {"notice", time_to_json(attempt->notice_time)},
        {"by", job_id_to_json(&scenario->trace, attempt->preemptor)},
        {"wrote_checkpoint", json_boolean(attempt->wrote_checkpoint)},
        {"work", time_to_json(attempt->work)},
        {"lost", time_to_json(attempt->work - attempt->retained_work)},
        {"lost_gpu_seconds", number_to_json(attempt_get_lost_gpu_time(attempt) / SECOND)},
    });
    const char *flavor = attempt_get_flavor(record, attempt);
    const char *cause = attempt_get_cause(record, attempt);
    if (flavor)
        json_object_set_new(object, "flavor", text_to_json(flavor));
    if (cause)
        json_object_set_new(object, "reason", text_to_json(cause));
    return object;
}

static json_t *wait_interval_to_json(const Trace *trace, const WaitInterval *interval)
{
    return BUILD_JSON_OBJECT({
        {"from", time_to_json(interval->start)},
        {"to", time_to_json(interval->end)},
        {"reason", json_string(REASON_NAMES[interval->reason])},
        {"ahead", job_id_to_json(trace, interval->blocking_job)},
        {"detail", text_to_json(interval->detail)},
    });
}

json_t *job_explanation_to_json(const Scenario *scenario, const Record *record,
                                const JobHistory *history)
{
    const Trace *trace = &scenario->trace;
    const Job *job = &trace->jobs.data[history->job];
    const JobResult *result = &record->job_results[history->job];
    json_t *attempts = json_array(), *waits = json_array();
    FOR_EACH (attempt, history->attempts)
        json_array_append_new(attempts, attempt_to_json(scenario, record, *attempt));
    FOR_EACH (interval, history->waits)
        json_array_append_new(waits, wait_interval_to_json(trace, interval));
    JobTotals totals = compute_job_totals(history);
    return BUILD_JSON_OBJECT({
        {"id", job_id_to_json(trace, history->job)},
        {"team", team_name_to_json(scenario, job->team)},
        {"class", text_to_json(scenario->classes.data[job->job_class].name)},
        {"gpus", json_integer(job->gpus)},
        {"priority", json_integer(job->priority)},
        {"submit", time_to_json(job->submit_time)},
        {"eligible", time_to_json(job->eligible_time)},
        {"duration", time_to_json(job->duration)},
        {"end", time_to_json(result->end)},
        {"state", json_string(JOB_STATE_NAMES[result->state])},
        {"obstacle", json_string(OBSTACLE_NAMES[result->obstacle])},
        {"refusal", text_to_json(history->rejection_reason)},
        {"wait", number_to_json(totals.wait)},
        {"wait_by_reason", wait_reasons_to_json(totals.wait_by_reason)},
        {"preemptions", json_integer(totals.preemption_count)},
        {"attempts", attempts},
        {"waits", waits},
        {"assumptions", assumptions_to_json(&scenario->assumptions)},
    });
}
