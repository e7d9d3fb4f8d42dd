#include "sim/experiment/sweep/validation.h"

#include "sim/experiment/worker_pool.h"

#include <sys/resource.h>

/* The GVariant type of a task's payload: whether the scenario depends on the seed, the estimated
 * memory of a run, and each warning's code, message, file and line. */
#define PAYLOAD_TYPE "(bxa(ayayayx))"

typedef struct {
    Sweep *sweep;
    const SweepOptions *options;
    SweepIndices point_indices; /* by task index */
    int64_t completed_count;
    bool depends_on_seed;
    IndexArray first_task_by_warning; /* parallel to sweep->warnings */
    Error *first_error;               /* of the failed task with the lowest index */
} SweepValidator;

static bool trace_depends_on_seed(const ConfigNode *trace)
{
    static const char *const RANDOMIZED_KEYS[] = {"generate", "resample", "scale", "load",
                                                  "time_limits"};
    for (size_t i = 0; i < G_N_ELEMENTS(RANDOMIZED_KEYS); i++)
        if (config_get(trace, RANDOMIZED_KEYS[i]))
            return true;
    for (int32_t i = 0; trace && trace->kind == CONFIG_LIST && i < trace->items.count; i++)
        if (trace_depends_on_seed(trace->items.data[i]))
            return true;
    return false;
}

static bool simulation_depends_on_seed(const Simulation *simulation)
{
    double notice_probability = simulation->scenario.checkpoint.heeds_notice;
    const ConfigNode *failures = config_get(config_get(simulation->config, "cluster"), "failures");
    return trace_depends_on_seed(config_get(simulation->config, "trace")) ||
           (notice_probability > 0 && notice_probability < 1) || config_get(failures, "file") ||
           simulation->scenario.cluster.failures.per_1000_node_days > 0;
}

/* Returns the peak resident size of this worker, which has loaded `scenario`, plus the estimated
 * size of a run's record. The estimate assumes several attempts per job. */
static int64_t estimate_run_memory_bytes(const Scenario *scenario)
{
    constexpr int BYTES_PER_JOB = 512;
    constexpr int BYTES_PER_ALLOCATED_NODE = 32;
    double nodes_per_gpu =
        (double)scenario->cluster.nodes.count / (double)MAX(scenario->cluster.gpus, 1);
    double record_bytes = 0;
    FOR_EACH (job, scenario->trace.jobs)
        record_bytes += BYTES_PER_JOB + BYTES_PER_ALLOCATED_NODE * nodes_per_gpu *
                                            (double)MIN(job->gpus, scenario->cluster.gpus);
    struct rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024 + (int64_t)record_bytes;
}

static bool run_validation_task(void *context, int64_t task_index, GByteArray *payload,
                                Error *error)
{
    const SweepValidator *validator = context;
    g_auto(Evaluation) evaluation = {};
    if (!sweep_validate_point(validator->sweep, validator->point_indices.data[task_index],
                              &evaluation, error))
        return false;
    GVariantBuilder warnings;
    g_variant_builder_init(&warnings, G_VARIANT_TYPE("a(ayayayx)"));
    FOR_EACH (warning, evaluation.simulation.scenario.warnings)
        g_variant_builder_add(&warnings, "(^ay^ay^ayx)", warning->code, warning->message,
                              warning->location.file ? warning->location.file : "",
                              (gint64)warning->location.line);
    g_autoptr(GVariant) variant = g_variant_ref_sink(
        g_variant_new(PAYLOAD_TYPE, simulation_depends_on_seed(&evaluation.simulation),
                      estimate_run_memory_bytes(&evaluation.simulation.scenario), &warnings));
    g_byte_array_append(payload, g_variant_get_data(variant), g_variant_get_size(variant));
    return true;
}

/* Returns the warning's index in sweep->warnings. An added warning has no message yet. */
static int32_t find_or_add_warning(SweepValidator *validator, const char *code,
                                   FileLocation location)
{
    Sweep *sweep = validator->sweep;
    FOR_EACH (warning, sweep->warnings)
        if (g_str_equal(warning->code, code) && warning->location.file == location.file &&
            warning->location.line == location.line)
            return (int32_t)(warning - sweep->warnings.data);
    ARRAY_PUSH(sweep->warnings, ((Warning){.code = g_strdup(code), .location = location}));
    ARRAY_PUSH(validator->first_task_by_warning, INT32_MAX);
    return sweep->warnings.count - 1;
}

/* Stores the message of the lowest task index, so that the message does not depend on completion
 * order. */
static void merge_warning(SweepValidator *validator, int32_t task_index, const char *code,
                          const char *message, FileLocation location)
{
    int32_t warning_index = find_or_add_warning(validator, code, location);
    if (task_index >= validator->first_task_by_warning.data[warning_index])
        return;
    validator->first_task_by_warning.data[warning_index] = task_index;
    Sweep *sweep = validator->sweep;
    Error annotated_warning;
    set_input_error(&annotated_warning, (FileLocation){}, "%s", message);
    if (task_index > 0)
        design_annotate_error(&sweep->design, validator->point_indices.data[task_index],
                              &annotated_warning);
    g_free(sweep->warnings.data[warning_index].message);
    sweep->warnings.data[warning_index].message = g_strdup(annotated_warning.message);
}

static void merge_payload(SweepValidator *validator, const TaskResult *result)
{
    g_autoptr(GVariant) variant =
        g_variant_new_from_data(G_VARIANT_TYPE(PAYLOAD_TYPE), result->payload, result->payload_size,
                                TRUE, nullptr, nullptr);
    gboolean depends_on_seed;
    int64_t run_memory_bytes;
    g_autoptr(GVariantIter) warnings = nullptr;
    g_variant_get(variant, PAYLOAD_TYPE, &depends_on_seed, &run_memory_bytes, &warnings);
    validator->sweep->run_memory_bytes = MAX(validator->sweep->run_memory_bytes, run_memory_bytes);
    validator->depends_on_seed |= depends_on_seed;
    const char *code, *message, *file;
    gint64 line;
    while (g_variant_iter_next(warnings, "(^&ay^&ay^&ayx)", &code, &message, &file, &line))
        merge_warning(validator, (int32_t)result->task_index, code, message,
                      (FileLocation){*file ? g_intern_string(file) : nullptr, line});
}

static void report_progress(const SweepValidator *validator)
{
    const SweepOptions *options = validator->options;
    options->report_progress(options->progress_context, "Validating points",
                             validator->completed_count, validator->point_indices.count);
}

/* A crash is ignored here: the point crashes again when it runs, and its row records the crash. */
static bool collect_validation_result(TaskBatch *batch, const TaskResult *result, Error *)
{
    SweepValidator *validator = batch->context;
    if (!result->error) {
        merge_payload(validator, result);
    } else if (!result->has_crashed) {
        *validator->first_error = *result->error;
        batch->task_count = result->task_index;
    }
    validator->completed_count++;
    report_progress(validator);
    return true;
}

/* Replaces ascending run indices with their distinct point indices. */
static void convert_runs_to_points(SweepIndices *indices, int32_t seed_count)
{
    int32_t point_count = 0;
    for (int32_t i = 0; i < indices->count; i++) {
        int64_t point_index = indices->data[i] / seed_count;
        if (point_count == 0 || indices->data[point_count - 1] != point_index)
            indices->data[point_count++] = point_index;
    }
    indices->count = point_count;
}

static bool validate_points(SweepValidator *validator, Error *error)
{
    Sweep *sweep = validator->sweep;
    const SweepDesign *design = &sweep->design;
    if (!plan_next_runs(design, validator->options->shard, nullptr, &validator->point_indices,
                        error))
        return false;
    convert_runs_to_points(&validator->point_indices, design->seed_count);
    TaskBatch batch = {.task_count = validator->point_indices.count,
                       .worker_count = validator->options->worker_count,
                       .context = validator,
                       .run_task = run_validation_task,
                       .collect_result = collect_validation_result};
    report_progress(validator);
    if (!worker_pool_run(&batch, error) || batch.task_count < validator->point_indices.count)
        return false;
    if (design->seed_count > 1 && batch.task_count > 0 && !validator->depends_on_seed) {
        Warning warning = {g_strdup("identical-seeds"),
                           g_strdup("nothing in the scenario is random, so every seed produces an "
                                    "identical run; use `resample: weeks` to vary a fixed trace"),
                           config_get(design->config, "seeds")->location};
        ARRAY_PUSH(sweep->warnings, warning);
    }
    return true;
}

bool sweep_validate(Sweep *sweep, const SweepOptions *options, Error *error)
{
    SweepValidator validator = {.sweep = sweep, .options = options, .first_error = error};
    bool ok = validate_points(&validator, error);
    ARRAY_FREE(validator.point_indices);
    ARRAY_FREE(validator.first_task_by_warning);
    return ok;
}
