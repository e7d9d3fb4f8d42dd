#include "sim/experiment/sweep/records.h"

#include "sim/experiment/worker_pool.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/output/hdf5/result_identity.h"
#include "sim/util/pattern.h"

#include <inttypes.h>

typedef struct {
    const Sweep *sweep;
    const char *directory;
    SweepIndices run_indices; /* of the records to compare, by task index */
} RecordChecker;

static char *format_record_path(const char *directory, int64_t run_index)
{
    return g_strdup_printf("%s/run-%" PRId64 ".h5", directory, run_index);
}

/* Returns the run index in `file_name`, or NONE if it is not the name of a record. */
static int64_t parse_record_name(const char *file_name)
{
    return pattern_matches("^run-(0|[1-9][0-9]{0,17})\\.h5\\z", file_name, 0)
               ? g_ascii_strtoll(file_name + strlen("run-"), nullptr, 10)
               : NONE;
}

static bool is_record_of_run(const Sweep *sweep, int64_t run_index, const char *path)
{
    g_auto(Evaluation) evaluation = {};
    Error load_error;
    if (run_index / sweep->design.seed_count >=
            sweep->design.search_count * sweep->design.candidate_count ||
        !sweep_load_run(sweep, run_index, &evaluation, &load_error))
        return false;
    g_autofree char *yaml = config_to_yaml(evaluation.simulation.config);
    g_autofree char *fingerprint = compute_run_fingerprint(&evaluation.simulation.scenario, yaml);
    return result_file_has_fingerprint(path, RESULT_KIND_RUN, fingerprint);
}

static bool check_record_task(void *context, int64_t task_index, GByteArray *, Error *error)
{
    const RecordChecker *checker = context;
    int64_t run_index = checker->run_indices.data[task_index];
    g_autofree char *path = format_record_path(checker->directory, run_index);
    return result_file_read_kind(path) != RESULT_KIND_RUN ||
           is_record_of_run(checker->sweep, run_index, path) ||
           set_input_error(error, (FileLocation){"--records", 0},
                           "%s is a record of a different sweep or different inputs; specify "
                           "another directory, or delete its run-*.h5 files",
                           path);
}

static bool collect_check_result(TaskBatch *, const TaskResult *result, Error *error)
{
    if (result->error)
        *error = *result->error;
    return !result->error;
}

bool check_record_ownership(const Sweep *sweep, const SweepOptions *options, Journal *journal,
                            Error *error)
{
    RecordChecker checker = {.sweep = sweep, .directory = options->records_directory};
    g_autoptr(GDir) listing = g_dir_open(checker.directory, 0, nullptr);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        int64_t run_index = parse_record_name(name);
        if (run_index != NONE && shard_contains_run(options->shard, &sweep->design, run_index) &&
            journal_count_runs(journal, run_index, run_index + 1).finished_count == 0)
            ARRAY_PUSH(checker.run_indices, run_index);
    }
    TaskBatch batch = {.task_count = checker.run_indices.count,
                       .worker_count = options->worker_count,
                       .context = &checker,
                       .run_task = check_record_task,
                       .collect_result = collect_check_result};
    bool ok = batch.task_count == 0 || worker_pool_run(&batch, error);
    ARRAY_FREE(checker.run_indices);
    return ok;
}

bool write_run_record(const char *directory, int64_t run_index, const Evaluation *evaluation,
                      AccessLimit access_limit, Error *error)
{
    const Simulation *simulation = &evaluation->simulation;
    g_autofree char *path = format_record_path(directory, run_index);
    g_autofree char *yaml = config_to_yaml(simulation->config);
    return result_file_write(path, &simulation->scenario, yaml, &simulation->record,
                             &evaluation->results, access_limit, error);
}
