#include "sim/experiment/sweep/runner.h"

#include "sim/experiment/sweep/part_reader.h"
#include "sim/experiment/sweep/records.h"
#include "sim/experiment/worker_pool.h"

#include <libdeflate.h>
#include <unistd.h>

constexpr int JOURNAL_KEY_LENGTH = 16;

typedef struct {
    const Sweep *sweep;
    const SweepOptions *options;
    Journal *journal;
    SweepIndices run_indices; /* of the current round, by task index */
    int64_t completed_count;
} SweepRunner;

/* The hashed text is part of the journal format: changing it invalidates existing journals. */
static char *compute_journal_key(const Sweep *sweep, const SweepOptions *options)
{
    g_autofree char *text = g_strdup_printf(
        "%s %d/%d %s", sweep->provenance.fingerprint, options->shard.id, options->shard.count,
        options->records_directory ? options->records_directory : "");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, JOURNAL_KEY_LENGTH);
}

/* The version string does not identify a build, because policy authors rebuild without changing
 * it. Returns 0 if the executable cannot be read. */
static uint32_t compute_executable_checksum()
{
    g_autoptr(GMappedFile) executable = g_mapped_file_new("/proc/self/exe", FALSE, nullptr);
    return executable ? libdeflate_crc32(0, g_mapped_file_get_contents(executable),
                                         g_mapped_file_get_length(executable))
                      : 0;
}

Journal *sweep_open_journal(const Sweep *sweep, const SweepOptions *options,
                            const char *journal_path, const char *output_path, ResumeStatus *status,
                            Error *error)
{
    g_autofree char *key = compute_journal_key(sweep, options);
    /* journal_open reports a failure to create the file. */
    int file_descriptor = file_create(journal_path, sweep->access_limit);
    if (file_descriptor >= 0)
        close(file_descriptor);
    Journal *journal = journal_open(journal_path, key, error);
    if (!journal)
        return nullptr;
    if (options->is_part_output)
        recover_runs_from_part(output_path, journal);
    status->resumed_run_count = journal_count_runs(journal, 0, INT64_MAX).finished_count;
    status->stale_run_count = journal_count_stale_runs(journal);
    status->has_other_build = journal_register_build(journal, compute_executable_checksum()) != 1;
    return journal;
}

/* Fails only if the run's record cannot be written, since later writes would fail too. */
static bool run_simulation_task(void *context, int64_t task_index, GByteArray *payload,
                                Error *error)
{
    const SweepRunner *runner = context;
    int64_t run_index = runner->run_indices.data[task_index];
    g_auto(Evaluation) evaluation = {};
    Error run_error;
    if (!sweep_evaluate_run(runner->sweep, run_index, &evaluation, &run_error)) {
        run_row_serialize_failure(RUN_FAILED, run_error.message, payload);
        return true;
    }
    run_row_serialize(&evaluation.results.summary, &evaluation.simulation.scenario.promises,
                      &evaluation.promise_results, payload);
    const char *directory = runner->options->records_directory;
    return !directory ||
           write_run_record(directory, run_index, &evaluation, runner->sweep->access_limit, error);
}

static void report_progress(const SweepRunner *runner)
{
    const SweepOptions *options = runner->options;
    options->report_progress(options->progress_context, "Running", runner->completed_count,
                             runner->run_indices.count);
}

static bool collect_run_row(TaskBatch *batch, const TaskResult *result, Error *error)
{
    SweepRunner *runner = batch->context;
    int64_t run_index = runner->run_indices.data[result->task_index];
    if (result->has_crashed) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        run_row_serialize_failure(RUN_CRASHED, result->error->message, bytes);
        journal_add_run(runner->journal, run_index, bytes->data, bytes->len);
    } else if (result->error) {
        *error = *result->error;
        return false;
    } else {
        journal_add_run(runner->journal, run_index, result->payload, result->payload_size);
    }
    runner->completed_count++;
    report_progress(runner);
    return journal_check(runner->journal, error);
}

static bool run_rounds(SweepRunner *runner, Error *error)
{
    for (;;) {
        runner->completed_count = runner->run_indices.count = 0;
        if (!plan_next_runs(&runner->sweep->design, runner->options->shard, runner->journal,
                            &runner->run_indices, error))
            return false;
        if (runner->run_indices.count == 0)
            return true;
        report_progress(runner);
        TaskBatch batch = {.task_count = runner->run_indices.count,
                           .worker_count = runner->options->worker_count,
                           .context = runner,
                           .run_task = run_simulation_task,
                           .collect_result = collect_run_row};
        if (!worker_pool_run(&batch, error))
            return false;
    }
}

bool sweep_run(const Sweep *sweep, const SweepOptions *options, Journal *journal, Error *error)
{
    SweepRunner runner = {.sweep = sweep, .options = options, .journal = journal};
    bool ok = run_rounds(&runner, error);
    ARRAY_FREE(runner.run_indices);
    return ok;
}
