/* The `sweep` and `sweep merge` commands. */
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/output_path.h"
#include "sim/cli/progress.h"
#include "sim/cli/scenario_options.h"
#include "sim/cli/sweep_launch.h"
#include "sim/experiment/sweep/part_reader.h"
#include "sim/experiment/sweep/records.h"
#include "sim/experiment/sweep/runner.h"
#include "sim/experiment/sweep/sweep_writer.h"
#include "sim/experiment/sweep/validation.h"
#include "sim/output/json/sweep_json.h"
#include "sim/output/text/metric_format.h"
#include "sim/output/text/sweep_report.h"
#include "sim/util/file.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    SweepRequest request;
    ProgressBar progress;
    Sweep sweep;
    Journal *journal;
    ResumeStatus resume_status;
    SweepSummary summary;
    char *output_path;
} SweepCommand;

static void sweep_command_clear(SweepCommand *command)
{
    sweep_summary_clear(&command->summary);
    g_clear_pointer(&command->journal, journal_close);
    sweep_clear(&command->sweep);
    g_free(command->output_path);
    sweep_request_clear(&command->request);
}

/* `inputs` names the files that the output must not overwrite. */
static bool resolve_output_path(SweepCommand *command, const ConfigNode *inputs, Error *error)
{
    const SweepRequest *request = &command->request;
    const SweepProvenance *provenance = &command->sweep.provenance;
    g_autofree char *stem = request->is_shard
                                ? g_strdup_printf("%s.part-%d-of-%d", provenance->name,
                                                  request->shard.id, request->shard.count)
                                : g_strdup(provenance->name);
    ResultPathRequest path_request = {request->options.output_path, stem,
                                      request->is_shard ? RESULT_KIND_SWEEP_PART
                                                        : RESULT_KIND_SWEEP,
                                      provenance->fingerprint, inputs};
    command->output_path = prepare_result_path(&path_request, error);
    return command->output_path;
}

/* Creates `directory`, and checks that each file with the name of a record is a run result. */
static bool prepare_records_directory(const char *directory, Error *error)
{
    if (!create_directory(directory, error))
        return false;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, nullptr);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, nullptr);
        if (g_pattern_match_simple("run-*.h5", name) &&
            !check_output_kind(path, OUTPUT_RUN_RESULT, error))
            return false;
    }
    return true;
}

static void print_warnings(const Sweep *sweep)
{
    FOR_EACH (warning, sweep->warnings)
        console_print_warning(warning->location, warning->message);
}

static bool write_output_file(SweepCommand *command, Error *error)
{
    const SweepRequest *request = &command->request;
    SweepSummary *summary = &command->summary;
    if (!sweep_summary_init(summary, &command->sweep, command->journal, request->is_shard, error))
        return false;
    return request->is_shard
               ? write_sweep_part(command->output_path, summary, request->shard, error)
               : write_sweep_result(command->output_path, summary, error);
}

static bool print_summary(const SweepCommand *command, Error *error)
{
    if (command->request.options.prints_json) {
        json_t *json =
            sweep_summary_to_json(&command->summary, command->resume_status.resumed_run_count,
                                  command->output_path, error);
        return json && console_print_json(json, error);
    }
    TextBuffer buffer = console_new_buffer();
    render_sweep_summary(&buffer, &command->summary, command->output_path);
    return console_print_text(&buffer, error);
}

static bool execute_merge(SweepCommand *command, Error *error)
{
    char **part_paths = command->request.options.operands;
    g_autoptr(ConfigNode) inputs = paths_to_config(part_paths, nullptr);
    command->journal = journal_open(nullptr, "", error);
    if (!command->journal ||
        !merge_sweep_parts(part_paths, &command->sweep, command->journal, error))
        return false;
    print_warnings(&command->sweep);
    return resolve_output_path(command, inputs, error) && write_output_file(command, error) &&
           print_summary(command, error);
}

static bool execute_dry_run(SweepCommand *command, const SweepOptions *options, Error *error)
{
    RuntimeEstimate estimate;
    bool is_successful = sweep_estimate_runtime(&command->sweep, options, &estimate, error);
    progress_clear(&command->progress);
    if (!is_successful)
        return false;
    if (command->request.options.prints_json)
        return console_print_json(runtime_estimate_to_json(&command->sweep, &estimate), error);
    TextBuffer buffer = console_new_buffer();
    render_runtime_estimate(&buffer, &command->sweep, &estimate, command->request.is_shard);
    return console_print_text(&buffer, error);
}

/* SA_RESETHAND has restored the default action, so raise() terminates the process. A failure of
 * write() or raise() cannot be handled, and is ignored. */
static void handle_interrupt(int signal_number)
{
    static const char message[] = "\nclustersim: interrupted; the same command resumes the sweep\n";
    [[maybe_unused]] ssize_t written_byte_count = write(STDERR_FILENO, message, sizeof message - 1);
    (void)raise(signal_number);
}

/* If SIGINT is ignored, as it is in a background job, it stays ignored. */
static void install_interrupt_handler()
{
    struct sigaction action = {.sa_handler = handle_interrupt, .sa_flags = SA_RESETHAND};
    if (signal(SIGINT, SIG_IGN) != SIG_IGN)
        sigaction(SIGINT, &action, nullptr);
}

static void print_resume_status(const ResumeStatus *status, const char *journal_path)
{
    FileLocation location = {journal_path, 0};
    if (status->resumed_run_count > 0) {
        g_autofree char *runs_text = format_counted_noun(status->resumed_run_count, "finished run");
        g_autofree char *message = g_strconcat("resuming after ", runs_text, nullptr);
        console_print_info(message);
        if (status->has_other_build)
            console_print_warning(location,
                                  "some of these runs are from another build of clustersim, whose "
                                  "metrics may differ; delete the journal to rerun them");
    } else if (status->stale_run_count > 0) {
        g_autofree char *runs_text = format_counted_noun(status->stale_run_count, "finished run");
        g_autofree char *message =
            g_strconcat("the sweep or an input has changed, so the sweep restarts and ignores ",
                        runs_text, nullptr);
        console_print_warning(location, message);
    }
}

static bool check_existing_records(SweepCommand *command, const SweepOptions *options, Error *error)
{
    const ResumeStatus *status = &command->resume_status;
    /* A record includes the scenario defaults, which can differ in another build. The journal key
     * of a resumed sweep already identifies both the sweep and the records directory. */
    if ((status->resumed_run_count > 0 && status->has_other_build) ||
        check_record_ownership(&command->sweep, options, command->journal, error))
        return true;
    if (status->resumed_run_count + status->stale_run_count == 0)
        journal_delete_on_close(command->journal);
    return false;
}

static bool execute_sweep_locally(SweepCommand *command, const SweepOptions *options, Error *error)
{
    if (options->records_directory && !prepare_records_directory(options->records_directory, error))
        return false;
    g_autofree char *journal_path = g_strconcat(command->output_path, ".journal", nullptr);
    command->journal = sweep_open_journal(&command->sweep, options, journal_path,
                                          command->output_path, &command->resume_status, error);
    if (!command->journal)
        return false;
    if (options->records_directory && !check_existing_records(command, options, error))
        return false;
    print_resume_status(&command->resume_status, journal_path);
    install_interrupt_handler();
    bool is_successful = sweep_run(&command->sweep, options, command->journal, error) &&
                         write_output_file(command, error);
    progress_clear(&command->progress);
    if (!is_successful) {
        g_strlcat(error->message, "; the same command resumes the sweep", sizeof error->message);
        return false;
    }
    if (!print_summary(command, error))
        return false;
    /* A failure can be transient, such as exhausted memory. The journal is retained so that
     * rerunning the command retries only the failed runs. */
    if (command->summary.failed_run_count == 0)
        journal_delete_on_close(command->journal);
    return true;
}

static bool load_sweep(SweepCommand *command, const SweepOptions *options, Error *error)
{
    const SweepRequest *request = &command->request;
    g_autofree char *sweep_name = get_run_name(&request->options, request->options.operands[0]);
    ConfigNode *config = sweep_request_build_config(request, error);
    bool is_successful = config && sweep_load(&command->sweep, config, sweep_name, error) &&
                         (request->is_dry_run || resolve_output_path(command, config, error)) &&
                         sweep_validate(&command->sweep, options, error);
    progress_clear(&command->progress);
    if (is_successful)
        print_warnings(&command->sweep);
    return is_successful;
}

static bool execute_sweep(SweepCommand *command, Error *error)
{
    const SweepRequest *request = &command->request;
    SweepOptions options = {.worker_count = request->worker_count,
                            .shard = request->shard,
                            .is_part_output = request->is_shard,
                            .records_directory = request->records_directory,
                            .report_progress = progress_report,
                            .progress_context = &command->progress};
    if (!load_sweep(command, &options, error))
        return false;
    if (request->is_dry_run)
        return execute_dry_run(command, &options, error);
    if (request->submit_backend || request->emit_backend)
        return launch_sweep(request, &command->sweep, command->output_path, error);
    return execute_sweep_locally(command, &options, error);
}

int execute_sweep_command(int argc, char **argv)
{
    Error error = {};
    SweepCommand command = {};
    SweepRequest *request = &command.request;
    bool is_successful =
        argc > 1 && g_str_equal(argv[1], "merge")
            ? sweep_request_parse_merge(argv + 1, request, &error) &&
                  execute_merge(&command, &error)
            : sweep_request_parse(argv, request, &error) && execute_sweep(&command, &error);
    /* After --dry-run, --submit or --emit the summary is empty, and therefore passes. */
    bool has_failed =
        is_successful && !sweep_summary_passes(&command.summary, request->allow_unexercised);
    sweep_command_clear(&command);
    return has_failed ? EXIT_FAILURE : console_finish(&error);
}
