#include "sim/experiment/sweep/run_row.h"

#include <math.h>

/* The GVariant type of a row: status, error message, stop reason, metrics, teams, promises and
 * assumptions. GVariant validates untrusted data, so a corrupt row is safe to deserialize. */
#define ROW_TYPE "(ysyada(sad)a(yydddsss)a(ss))"

const char *const RUN_STATUS_NAMES[RUN_STATUS_COUNT] = {"ok", "failed", "crashed"};

static GVariant *serialize_text(const char *text)
{
    return g_variant_new_take_string(g_utf8_make_valid(text, -1));
}

/* `source` is the struct that `metrics` describes. If it is nullptr, all values are NaN. */
static GVariant *serialize_metrics(const MetricTable *metrics, const void *source)
{
    double *values = g_new(double, metrics->count);
    for (int32_t i = 0; i < metrics->count; i++)
        values[i] = source ? metric_get(&metrics->data[i], source) : NAN;
    GVariant *array =
        g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, values, metrics->count, sizeof *values);
    g_free(values);
    return array;
}

static void append_variant(GVariant *floating_row, GByteArray *bytes)
{
    g_autoptr(GVariant) row = g_variant_ref_sink(floating_row);
    g_byte_array_append(bytes, g_variant_get_data(row), g_variant_get_size(row));
}

void run_row_serialize(const Summary *summary, const Promises *promises,
                       const PromiseResults *promise_results, GByteArray *bytes)
{
    GVariantBuilder teams, promise_rows, assumptions;
    g_variant_builder_init(&teams, G_VARIANT_TYPE("a(sad)"));
    FOR_EACH (team, summary->teams)
        g_variant_builder_add(&teams, "(@s@ad)", serialize_text(team->name),
                              serialize_metrics(&TEAM_METRICS, team));
    g_variant_builder_init(&promise_rows, G_VARIANT_TYPE("a(yydddsss)"));
    FOR_EACH (result, *promise_results) {
        const Promise *promise = &promises->data[result - promise_results->data];
        g_variant_builder_add(&promise_rows, "(yyddd@s@s@s)", promise->kind, result->verdict,
                              result->worst_value, result->bound, result->closeness,
                              serialize_text(promise->subject), serialize_text(result->units),
                              serialize_text(result->sentence));
    }
    g_variant_builder_init(&assumptions, G_VARIANT_TYPE("a(ss)"));
    FOR_EACH (assumption, summary->assumptions)
        g_variant_builder_add(&assumptions, "(s@s)", assumption->topic,
                              serialize_text(assumption->text));
    append_variant(g_variant_new("(ysy@ada(sad)a(yydddsss)a(ss))", RUN_OK, "", summary->stop_reason,
                                 serialize_metrics(&RUN_METRICS, &summary->metrics), &teams,
                                 &promise_rows, &assumptions),
                   bytes);
}

void run_row_serialize_failure(RunStatus status, const char *message, GByteArray *bytes)
{
    append_variant(g_variant_new("(y@sy@ada(sad)a(yydddsss)a(ss))", status, serialize_text(message),
                                 STOP_DRAINED, serialize_metrics(&RUN_METRICS, nullptr), nullptr,
                                 nullptr, nullptr),
                   bytes);
}

/* Takes ownership of `array`. Rows from older releases may lack trailing optional metrics. */
static bool deserialize_metrics(GVariant *array, const MetricTable *metrics, void *target)
{
    gsize value_count;
    const double *values = g_variant_get_fixed_array(array, &value_count, sizeof *values);
    bool is_complete =
        value_count == (gsize)metrics->count ||
        (value_count < (gsize)metrics->count && metrics->data[value_count].is_optional);
    for (gsize i = 0; is_complete && i < value_count; i++)
        metric_set(&metrics->data[i], target, values[i]);
    g_variant_unref(array);
    return is_complete;
}

static bool deserialize_teams(GVariantIter *iterator, GroupMetricsArray *teams)
{
    GroupMetrics team = {};
    GVariant *metrics;
    bool is_valid = true;
    while (g_variant_iter_next(iterator, "(s@ad)", &team.name, &metrics)) {
        is_valid &= deserialize_metrics(metrics, &TEAM_METRICS, &team);
        ARRAY_PUSH(*teams, team);
    }
    return is_valid;
}

static bool deserialize_promises(GVariantIter *iterator, RunRow *row)
{
    PromiseRow promise;
    guchar kind, verdict;
    bool is_valid = true;
    while (g_variant_iter_next(iterator, "(yydddsss)", &kind, &verdict, &promise.worst,
                               &promise.bound, &promise.closeness, &promise.subject, &promise.units,
                               &promise.sentence)) {
        is_valid &= kind < PROMISE_KIND_COUNT && verdict < VERDICT_COUNT;
        promise.kind = kind;
        promise.verdict = verdict;
        ARRAY_PUSH(row->promises, promise);
    }
    return is_valid;
}

bool run_row_deserialize(const void *bytes, size_t size, RunRow *row)
{
    *row = (RunRow){};
    g_autoptr(GBytes) row_bytes = g_bytes_new(bytes, size);
    g_autoptr(GVariant) variant =
        g_variant_new_from_bytes(G_VARIANT_TYPE(ROW_TYPE), row_bytes, FALSE);
    guchar status, stop_reason;
    GVariant *metrics;
    g_autoptr(GVariantIter) teams = nullptr, promises = nullptr, assumptions = nullptr;
    g_variant_get(variant, "(ysy@ada(sad)a(yydddsss)a(ss))", &status, &row->error_message,
                  &stop_reason, &metrics, &teams, &promises, &assumptions);
    row->status = status;
    row->summary.stop_reason = stop_reason;
    Assumption assumption;
    while (g_variant_iter_next(assumptions, "(&ss)", &assumption.topic, &assumption.text)) {
        assumption.topic = g_intern_string(assumption.topic);
        ARRAY_PUSH(row->summary.assumptions, assumption);
    }
    return deserialize_metrics(metrics, &RUN_METRICS, &row->summary.metrics) &&
           deserialize_teams(teams, &row->summary.teams) && deserialize_promises(promises, row) &&
           status < RUN_STATUS_COUNT && stop_reason < STOP_REASON_COUNT;
}

void run_row_clear(RunRow *row)
{
    g_free(row->error_message);
    summary_clear(&row->summary);
    FOR_EACH (promise, row->promises) {
        g_free(promise->subject);
        g_free(promise->units);
        g_free(promise->sentence);
    }
    ARRAY_FREE(row->promises);
    *row = (RunRow){};
}

int32_t run_row_count_verdicts(const RunRow *row, Verdict verdict)
{
    int32_t verdict_count = 0;
    FOR_EACH (promise, row->promises)
        verdict_count += promise->verdict == verdict;
    return verdict_count;
}
