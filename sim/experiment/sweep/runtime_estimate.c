#include "sim/experiment/sweep/runtime_estimate.h"

#include "sim/experiment/worker_pool.h"

constexpr int MAX_TIMED_RUNS = 8;

typedef struct {
    const Sweep *sweep;
    const SweepOptions *options;
    SweepIndices run_indices; /* by task index */
    int64_t completed_count;
    double total_seconds;
} RunTimer;

static bool run_timing_task(void *context, int64_t task_index, GByteArray *payload, Error *error)
{
    const RunTimer *timer = context;
    int64_t start_time = g_get_monotonic_time();
    Evaluation evaluation = {};
    /* A sweep continues after a failed run, so the duration of a failed run is included. */
    (void)sweep_evaluate_run(timer->sweep, timer->run_indices.data[task_index], &evaluation, error);
    evaluation_clear(&evaluation);
    double elapsed_seconds = (double)(g_get_monotonic_time() - start_time) / G_USEC_PER_SEC;
    g_byte_array_append(payload, (const guint8 *)&elapsed_seconds, sizeof elapsed_seconds);
    return true;
}

static void report_progress(const RunTimer *timer)
{
    const SweepOptions *options = timer->options;
    options->report_progress(options->progress_context, "Timing runs", timer->completed_count,
                             timer->run_indices.count);
}

static bool collect_duration(TaskBatch *batch, const TaskResult *result, Error *)
{
    RunTimer *timer = batch->context;
    timer->total_seconds += result->error ? 0 : *(const double *)result->payload;
    timer->completed_count++;
    report_progress(timer);
    return true;
}

/* Selects one run from each of `sample_count` equal strata. The offset within a stratum follows the
 * golden-ratio sequence, because a fixed offset could alias with the last axis of a grid. */
static void subsample_runs(SweepIndices *run_indices, int32_t sample_count)
{
    constexpr double GOLDEN_RATIO = 0.6180339887;
    for (int32_t i = 0; i < sample_count; i++) {
        double offset = i * GOLDEN_RATIO - (int)(i * GOLDEN_RATIO);
        run_indices->data[i] =
            run_indices->data[(int32_t)((i + offset) * run_indices->count / sample_count)];
    }
    run_indices->count = sample_count;
}

static bool measure_sample_runtime(RunTimer *timer, RuntimeEstimate *estimate, Error *error)
{
    const SweepDesign *design = &timer->sweep->design;
    const SweepOptions *options = timer->options;
    int64_t run_count = timer->run_indices.count;
    *estimate = (RuntimeEstimate){
        .point_count = design->search_count * design->initial_probe_count,
        .run_count = run_count,
        .max_run_count = run_count / design->initial_probe_count * count_max_probes(design),
        .timed_run_count = MIN((run_count + 3) / 4, MAX_TIMED_RUNS),
        .worker_count = options->worker_count ? options->worker_count : count_available_cores()};
    subsample_runs(&timer->run_indices, (int32_t)estimate->timed_run_count);
    report_progress(timer);
    int concurrency = MIN(estimate->worker_count, count_available_cores());
    TaskBatch batch = {.task_count = timer->run_indices.count,
                       .worker_count = concurrency,
                       .context = timer,
                       .run_task = run_timing_task,
                       .collect_result = collect_duration};
    if (!worker_pool_run(&batch, error))
        return false;
    estimate->seconds_per_run = timer->total_seconds / (double)MAX(estimate->timed_run_count, 1);
    int64_t runs_per_worker = (estimate->max_run_count + concurrency - 1) / concurrency;
    estimate->total_seconds = estimate->seconds_per_run * (double)runs_per_worker;
    return true;
}

bool sweep_estimate_runtime(const Sweep *sweep, const SweepOptions *options,
                            RuntimeEstimate *estimate, Error *error)
{
    RunTimer timer = {.sweep = sweep, .options = options};
    bool ok = plan_next_runs(&sweep->design, options->shard, nullptr, &timer.run_indices, error) &&
              measure_sample_runtime(&timer, estimate, error);
    ARRAY_FREE(timer.run_indices);
    return ok;
}
