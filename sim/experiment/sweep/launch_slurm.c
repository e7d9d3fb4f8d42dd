#include "sim/experiment/sweep/launch_slurm.h"

#include "sim/util/file.h"

#include <inttypes.h>

#define SHARD_ID_EXPRESSION "${SLURM_ARRAY_TASK_ID}"

typedef struct {
    const LaunchSpec *spec;
    const char *script_directory; /* also receives the logs */
    char *const *user_options;
} SbatchContext;

/* `log_name` is inserted unquoted, so that the shell expands variables in it. */
static bool write_script(const SbatchContext *context, const char *script_name,
                         const char *log_name, const char *command, Error *error)
{
    g_autofree char *path = g_build_filename(context->script_directory, script_name, nullptr);
    g_autofree char *working_directory = g_shell_quote(context->spec->working_directory);
    g_autofree char *log_directory = g_shell_quote(context->script_directory);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\ncd %s || exit 3\nexec >%s/%s 2>&1\n%s\n",
                                              working_directory, log_directory, log_name, command);
    return file_replace(path, script, strlen(script), error);
}

/* Returns the --output option, for Slurm's own messages. Slurm expands patterns such as %j anywhere
 * in the path, including the working directory, unless the path contains a backslash. In a path
 * with a backslash, Slurm unescapes a double backslash and removes a single backslash. */
static char *format_output_option(const SbatchContext *context)
{
    g_autofree char *directory =
        g_canonicalize_filename(context->script_directory, context->spec->working_directory);
    GString *option = g_string_new(directory);
    g_string_replace(option, "\\", "\\\\", 0);
    g_string_prepend(option, "--output=");
    return g_string_free(g_string_append(option, "/\\slurm.log"), FALSE);
}

static char **build_sbatch_arguments(const SbatchContext *context, const char *script_path,
                                     const char *const *job_options)
{
    g_autofree char *name_option = g_strconcat("--job-name=", context->spec->name, nullptr);
    g_autofree char *output_option = format_output_option(context);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "sbatch", name_option, output_option, "--open-mode=append",
                            nullptr);
    g_strv_builder_addv(arguments, (const char **)job_options);
    g_strv_builder_addv(arguments, (const char **)context->user_options);
    g_strv_builder_add_many(arguments, "--parsable", script_path, nullptr);
    return g_strv_builder_end(arguments);
}

static bool submit_script(const SbatchContext *context, const char *script_name,
                          const char *const *job_options, int64_t *job_id, Error *error)
{
    g_autofree char *path = g_build_filename(context->script_directory, script_name, nullptr);
    g_auto(GStrv) arguments = build_sbatch_arguments(context, path, job_options);
    g_autofree char *stdout_text = nullptr, *stderr_text = nullptr;
    g_autoptr(GError) spawn_error = nullptr;
    int wait_status;
    if (!g_spawn_sync(nullptr, arguments, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr,
                      &stdout_text, &stderr_text, &wait_status, &spawn_error))
        return set_input_error(error, (FileLocation){}, "--submit slurm requires sbatch: %s",
                               spawn_error->message);
    *job_id = g_ascii_strtoll(stdout_text, nullptr, 10);
    g_strdelimit(g_strstrip(stderr_text), "\n", ' ');
    return (wait_status == 0 && *job_id > 0) ||
           set_system_error(error, "sbatch failed to submit %s: %s", path,
                            *stderr_text ? stderr_text : "sbatch printed no job id");
}

static bool submit_jobs(const SbatchContext *context, SubmittedSweepJobs *jobs, Error *error)
{
    g_autofree char *array_option = g_strdup_printf("--array=1-%d", context->spec->shard_count);
    g_autofree char *cpus_option =
        g_strdup_printf("--cpus-per-task=%d", context->spec->workers_per_shard);
    if (!submit_script(context, "shard.sh", (const char *[]){array_option, cpus_option, nullptr},
                       &jobs->array_job_id, error))
        return false;
    /* The dependency is afterany, not afterok: a shard with a failed run exits with status 1 but
     * writes a complete part, and the merge detects missing parts itself. */
    g_autofree char *dependency_option =
        g_strdup_printf("--dependency=afterany:%" PRId64, jobs->array_job_id);
    if (submit_script(context, "merge.sh", (const char *[]){dependency_option, nullptr},
                      &jobs->merge_job_id, error))
        return true;
    g_autofree char *hint = g_strdup_printf("; the shards were submitted as job %" PRId64
                                            ", so run the merge script after that job ends",
                                            jobs->array_job_id);
    g_strlcat(error->message, hint, sizeof error->message);
    return false;
}

bool submit_sweep_to_slurm(const LaunchSpec *spec, const char *program, char *const *sbatch_options,
                           SubmittedSweepJobs *jobs, Error *error)
{
    g_autofree char *directory = launch_get_parts_directory(spec);
    if (!create_directory(directory, error))
        return false;
    SbatchContext context = {spec, directory, sbatch_options};
    g_autofree char *shard_command =
        launch_format_shard_command(spec, program, SHARD_ID_EXPRESSION, g_shell_quote);
    g_autofree char *merge_command = launch_format_merge_command(spec, program);
    return write_script(&context, "shard.sh", "shard-" SHARD_ID_EXPRESSION ".log", shard_command,
                        error) &&
           write_script(&context, "merge.sh", "merge.log", merge_command, error) &&
           submit_jobs(&context, jobs, error);
}
