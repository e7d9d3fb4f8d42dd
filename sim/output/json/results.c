#include "sim/output/json/results.h"

#include "sim/output/json/json.h"
#include "sim/output/json/summary.h"

static json_t *promise_result_to_json(const Scenario *scenario, const Promise *promise,
                                      const PromiseResult *result)
{
    const Witness *witness = &result->witness;
    json_t *blocking_jobs = json_array();
    for (int32_t i = 0; i < witness->blocking_job_count; i++)
        json_array_append_new(blocking_jobs,
                              job_id_to_json(&scenario->trace, witness->blocking_jobs[i]));
    return BUILD_JSON_OBJECT({
        {"kind", json_string(PROMISE_KIND_NAMES[promise->kind])},
        {"subject", text_to_json(promise->subject)},
        {"verdict", json_string(VERDICT_NAMES[result->verdict])},
        {"where", location_to_json(promise->location)},
        {"worst", number_to_json(result->worst_value)},
        {"bound", number_to_json(result->bound)},
        {"units", json_string(result->units)},
        {"closeness", number_to_json(result->closeness)},
        {"sentence", text_to_json(result->sentence)},
        {"job", job_id_to_json(&scenario->trace, witness->job)},
        {"team", team_name_to_json(scenario, witness->team)},
        {"from", time_to_json(witness->start_time)},
        {"to", time_to_json(witness->end_time)},
        {"in_the_way", blocking_jobs},
    });
}

json_t *results_to_json(const Scenario *scenario, const Results *results)
{
    json_t *object = summary_to_json(&results->summary);
    if (results->promise_results.count == 0)
        return object;
    json_t *promises = json_array();
    for (int32_t i = 0; i < results->promise_results.count; i++)
        json_array_append_new(promises,
                              promise_result_to_json(scenario, &scenario->promises.data[i],
                                                     &results->promise_results.data[i]));
    json_object_set_new(object, "promises", promises);
    return object;
}
