#include "sim/cli/sweep_launch.h"

#include "sim/cli/console.h"
#include "sim/cli/installation.h"
#include "sim/experiment/sweep/launch_kubernetes.h"
#include "sim/experiment/sweep/launch_slurm.h"
#include "sim/output/json/sweep_json.h"
#include "sim/output/text/sweep_report.h"
#include "sim/util/version.h"

constexpr int DEFAULT_SHARD_COUNT = 16;

static bool submit_jobs(const SweepRequest *request, const LaunchSpec *spec, Error *error)
{
    g_autofree char *executable_path = get_executable_path();
    if (!executable_path)
        return set_system_error(error,
                                "cannot determine the executable's path from /proc/self/exe");
    SubmittedSweepJobs jobs;
    char *const *sbatch_options =
        request->sbatch_options ? request->sbatch_options : (char *[]){nullptr};
    if (!submit_sweep_to_slurm(spec, executable_path, sbatch_options, &jobs, error))
        return false;
    if (request->options.prints_json)
        return console_print_json(sweep_submission_to_json(spec, &jobs), error);
    TextBuffer buffer = console_new_buffer();
    render_sweep_submission(&buffer, spec, &jobs);
    return console_print_text(&buffer, error);
}

static bool print_manifest(const SweepRequest *request, const LaunchSpec *spec, Error *error)
{
    g_autofree char *mount_path = g_canonicalize_filename(
        request->mount_path ? request->mount_path : ".", spec->working_directory);
    ShardPodOptions pod_options = {
        .image = request->image ? request->image : "clustersim:" CLUSTERSIM_VERSION,
        .claim_name = request->claim_name ? request->claim_name : "clustersim",
        .mount_path = mount_path};
    g_autofree char *manifest = generate_job_manifest(spec, &pod_options, error);
    if (!manifest || !create_pod_parts_directory(spec, error))
        return false;
    g_autofree char *merge_command = launch_format_merge_command(spec, "clustersim");
    g_autofree char *hint = g_strconcat("when the Job has ended, run: ", merge_command, nullptr);
    console_print_info(hint);
    TextBuffer buffer = console_new_buffer();
    g_string_append(buffer.text, manifest);
    return console_print_text(&buffer, error);
}

bool launch_sweep(const SweepRequest *request, const Sweep *sweep, const char *output_path,
                  Error *error)
{
    g_auto(GStrv) arguments = sweep_request_to_arguments(request);
    g_autofree char *working_directory = g_get_current_dir();
    int32_t shard_count = request->shard_count ? request->shard_count : DEFAULT_SHARD_COUNT;
    if (request->submit_backend)
        shard_count = MIN(shard_count, MAX_SLURM_SHARDS);
    LaunchSpec spec = {.name = sweep->provenance.name,
                       .fingerprint = sweep->provenance.fingerprint,
                       .arguments = arguments,
                       .working_directory = working_directory,
                       .output_path = output_path,
                       .shard_count = (int32_t)MIN(shard_count, count_shard_units(&sweep->design)),
                       .workers_per_shard = MAX(request->worker_count, 1),
                       .run_memory_bytes = sweep->run_memory_bytes,
                       .allow_unexercised = request->allow_unexercised};
    return request->submit_backend ? submit_jobs(request, &spec, error)
                                   : print_manifest(request, &spec, error);
}
