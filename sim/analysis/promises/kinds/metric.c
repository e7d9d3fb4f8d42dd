/* Property: the run metric named Promise.metric is at least Promise.min and at most Promise.max.
 * Either bound may be unspecified.
 *
 * Exercised: the metric is not NaN. */
#include "sim/analysis/promises/kinds/metric.h"

void check_metric_promise(PromiseCheck *check)
{
    const Promise *promise = check->promise;
    PromiseResult *result = check->result;
    /* The parser has validated the name. */
    const MetricDescriptor *metric = RUN_METRICS.data;
    while (!g_str_equal(metric->name, promise->metric))
        metric++;
    double value = metric_get(metric, check->input->metrics);
    BoundType max_type = {.units = metric->units, .closeness_offset = 0.01};
    BoundType min_type = {.units = metric->units, .is_minimum = true, .closeness_offset = 0.01};
    promise_result_set_bound(result, max_type, isnan(promise->max) ? promise->min : promise->max);
    if (isnan(value)) {
        promise_result_set_sentence(result, "The metric %s is undefined in this run.",
                                    metric->name);
        return;
    }
    if (!isnan(promise->max))
        promise_result_observe_value(result, max_type, value, promise->max);
    bool is_min_worst =
        !isnan(promise->min) && promise_result_observe_value(result, min_type, value, promise->min);
    promise_result_set_sentence(result, "The metric %s is %.6g; the promised %s is %.6g.",
                                metric->name, value, is_min_worst ? "minimum" : "maximum",
                                result->bound);
}
