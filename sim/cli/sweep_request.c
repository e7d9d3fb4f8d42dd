#include "sim/cli/sweep_request.h"

#include "sim/cli/output_path.h"
#include "sim/cli/scenario_options.h"
#include "sim/config/settings.h"
#include "sim/config/tree/config_builder.h"
#include "sim/experiment/sweep/design_parser.h"
#include "sim/experiment/worker_pool.h"
#include "sim/util/pattern.h"

#include <limits.h>

static const CommandSpec SWEEP_SPEC = {
    .command = "sweep",
    .operands = "SWEEP.yaml",
    .summary =
        "Run a scenario at many points, and write the metrics to one HDF5 file, by "
        "default\n" RESULTS_DIRECTORY "/SWEEP.h5. The same command resumes an interrupted sweep.\n"
        "`clustersim sweep merge PART... -o FILE` merges the part files of shards.",
    .examples =
        "  clustersim sweep examples/sweep.yaml --dry-run\n"
        "  clustersim sweep examples/sweep.yaml -j 4 -o study.h5\n"
        "  clustersim sweep examples/sweep.yaml --submit slurm --sbatch=--time=2:00:00\n"
        "  clustersim sweep examples/sweep.yaml --emit kubernetes --image lab/sim:1 --claim work\n",
    .option_flags = SCENARIO_OPTIONS | OPTION_OUTPUT | OPTION_JSON,
    .min_operand_count = 1,
    .max_operand_count = 1,
};

static const CommandSpec MERGE_SPEC = {
    .command = "sweep merge",
    .operands = "PART...",
    .summary = "Merge the part files written by `sweep --shard` into one result file, by\n"
               "default " RESULTS_DIRECTORY "/SWEEP.h5. Each part must be specified exactly once.",
    .examples = "  clustersim sweep merge results/sweep.part-*.h5 -o study.h5\n",
    .option_flags = OPTION_OUTPUT | OPTION_JSON,
    .min_operand_count = 1,
    .max_operand_count = INT_MAX,
};

static GOptionEntry make_allow_unexercised_option(gboolean *target)
{
    return (GOptionEntry){.long_name = "allow-unexercised",
                          .arg = G_OPTION_ARG_NONE,
                          .arg_data = target,
                          .description = "Exit with 0 even if no run exercises a promise"};
}

/* Accepts an integer in [1, `max_count`]. */
static bool parse_count(const char *text, int32_t max_count, int32_t *count)
{
    guint64 value = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 1, max_count, &value, nullptr);
    *count = (int32_t)value;
    return is_valid;
}

/* Leaves `count` unchanged if `text` is nullptr. */
static bool parse_count_option(const char *option, const char *text, int32_t max_count,
                               int32_t *count, Error *error)
{
    return !text || parse_count(text, max_count, count) ||
           set_input_error(error, (FileLocation){option, 0},
                           "must be an integer from 1 to %d, not '%s'", max_count, text);
}

static bool parse_shard_option(const char *text, Shard *shard, Error *error)
{
    g_auto(GStrv) fields = g_strsplit(text, "/", 2);
    return (g_strv_length(fields) == 2 && parse_count(fields[1], MAX_SHARDS, &shard->count) &&
            parse_count(fields[0], shard->count, &shard->id)) ||
           set_input_error(error, (FileLocation){"--shard", 0},
                           "must be K/N, with K from 1 to N and N at most %d, not '%s'", MAX_SHARDS,
                           text);
}

static bool validate_backend(const char *option, const char *actual_name, const char *expected_name,
                             Error *error)
{
    return !actual_name || g_ascii_strcasecmp(actual_name, expected_name) == 0 ||
           set_unknown_name_error(error, (FileLocation){option, 0}, "backend", actual_name,
                                  (const char *[]){expected_name, nullptr});
}

static bool validate_request(const SweepRequest *request, Error *error)
{
    bool has_submit_option = request->submit_backend, has_emit_option = request->emit_backend;
    const struct {
        bool is_violated;
        const char *message;
    } constraints[] = {
        {request->is_shard + has_submit_option + has_emit_option > 1,
         "--shard, --submit and --emit are mutually exclusive"},
        {request->shard_count && !has_submit_option && !has_emit_option,
         "--shards requires --submit or --emit; use --shard K/N to run one shard locally"},
        {request->sbatch_options && !has_submit_option, "--sbatch requires --submit slurm"},
        {(request->image || request->claim_name || request->mount_path) && !has_emit_option,
         "--image, --claim and --mount require --emit kubernetes"},
        {has_emit_option && request->options.prints_json && !request->is_dry_run,
         "--emit prints a YAML manifest, and cannot be combined with --json"},
        {request->records_directory && !*request->records_directory,
         "--records requires a directory name"},
        {g_strv_length(request->options.policies) > 1,
         "sweep accepts only one --policy; list several under `grid`, as in `policy: [cohort, "
         "preempt]`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(constraints); i++)
        if (constraints[i].is_violated)
            return set_input_error(error, (FileLocation){}, "%s", constraints[i].message);
    return validate_backend("--submit", request->submit_backend, "slurm", error) &&
           validate_backend("--emit", request->emit_backend, "kubernetes", error);
}

/* Rewrites "-j4", which make accepts and GLib does not, as "-j" "4". Free the result with
 * g_strfreev. */
static char **split_attached_worker_count(char **argv)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (; *argv; argv++) {
        bool is_attached = pattern_matches("^-j[0-9]+$", *argv, 0);
        g_strv_builder_add_many(arguments, is_attached ? "-j" : *argv,
                                is_attached ? *argv + 2 : nullptr, nullptr);
    }
    return g_strv_builder_end(arguments);
}

bool sweep_request_parse(char **argv, SweepRequest *request, Error *error)
{
    /* Unlike G_OPTION_ARG_STRING, RAW_STRING applies no character set conversion. */
    constexpr GOptionArg RAW_STRING = G_OPTION_ARG_FILENAME;
    *request = (SweepRequest){.shard = SINGLE_SHARD};
    g_autofree char *worker_count_text = nullptr, *shard_text = nullptr,
                    *shard_count_text = nullptr;
    const GOptionEntry extra_options[] = {
        {"jobs", 'j', 0, RAW_STRING, &worker_count_text,
         "Parallel runs (default: all cores; 1 per cluster shard)", "N"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &request->is_dry_run,
         "Validate all points, count the runs and estimate the run time", nullptr},
        make_allow_unexercised_option(&request->allow_unexercised),
        {"records", 0, 0, RAW_STRING, &request->records_directory,
         "Write each run's full result to this directory", "DIR"},
        {"shard", 0, 0, RAW_STRING, &shard_text, "Run shard K of N; K starts at 1", "K/N"},
        {"submit", 0, 0, RAW_STRING, &request->submit_backend,
         "Submit a job array, and a job that merges its parts", "slurm"},
        {"sbatch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->sbatch_options,
         "Pass OPTION to sbatch; may be repeated", "OPTION"},
        {"emit", 0, 0, RAW_STRING, &request->emit_backend, "Print the manifest of an Indexed Job",
         "kubernetes"},
        {"image", 0, 0, RAW_STRING, &request->image,
         "Container image (default: clustersim:VERSION)", "NAME"},
        {"claim", 0, 0, RAW_STRING, &request->claim_name,
         "PersistentVolumeClaim to mount (default: clustersim)", "NAME"},
        {"mount", 0, 0, RAW_STRING, &request->mount_path,
         "Mount path of the volume (default: the working directory)", "PATH"},
        {"shards", 0, 0, RAW_STRING, &shard_count_text,
         "Number of shards to submit or emit (default: up to 16)", "N"},
        {},
    };
    CommandSpec spec = SWEEP_SPEC;
    spec.extra_options = extra_options;
    g_auto(GStrv) arguments = split_attached_worker_count(argv);
    int argc = (int)g_strv_length(arguments);
    /* The parser removes elements without freeing them, so it is passed a shallow copy. */
    g_autofree char **argv_copy = g_memdup2((void *)arguments, (argc + 1) * sizeof *argv_copy);
    if (!options_parse(&spec, argc, argv_copy, &request->options, error))
        return false;
    request->is_shard = shard_text;
    return parse_count_option("-j", worker_count_text, MAX_WORKERS, &request->worker_count,
                              error) &&
           parse_count_option("--shards", shard_count_text, MAX_SHARDS, &request->shard_count,
                              error) &&
           (!shard_text || parse_shard_option(shard_text, &request->shard, error)) &&
           validate_request(request, error);
}

bool sweep_request_parse_merge(char **argv, SweepRequest *request, Error *error)
{
    *request = (SweepRequest){};
    const GOptionEntry extra_options[] = {
        make_allow_unexercised_option(&request->allow_unexercised), {}};
    CommandSpec spec = MERGE_SPEC;
    spec.extra_options = extra_options;
    return options_parse(&spec, (int)g_strv_length(argv), argv, &request->options, error);
}

void sweep_request_clear(SweepRequest *request)
{
    options_clear(&request->options);
    g_free(request->records_directory);
    g_free(request->submit_backend);
    g_free(request->emit_backend);
    g_strfreev(request->sbatch_options);
    g_free(request->image);
    g_free(request->claim_name);
    g_free(request->mount_path);
}

/* Takes ownership of `value`. The `set` section is created only when needed, because the config's
 * text is hashed into the sweep's fingerprint. */
static void set_fixed_value(ConfigNode *config, const char *dotted_key, ConfigNode *value)
{
    config_set(config_ensure_map(config, "set"), dotted_key, value);
}

/* Does nothing if `text` is nullptr. */
static void apply_scalar_option(ConfigNode *config, const char *option, const char *dotted_key,
                                const char *text)
{
    if (text)
        set_fixed_value(config, dotted_key, config_new_scalar(text, (FileLocation){option, 0}));
}

static bool apply_scenario_options(ConfigNode *config, const CommandOptions *options, Error *error)
{
    const ConfigNode *set_section = config_get(config, "set");
    if (set_section && set_section->kind != CONFIG_MAP)
        return set_input_error(error, set_section->location,
                               "set must be a map, such as {cluster.nodes: 24}");
    if (options->trace_paths[0])
        set_fixed_value(config, "trace", paths_to_config(options->trace_paths, "--trace"));
    apply_scalar_option(config, "--nodes", "cluster.nodes", options->node_count_text);
    apply_scalar_option(config, "--seed", "seed", options->seed_text);
    for (char **assignment = options->assignments; *assignment; assignment++) {
        g_auto(GStrv) key_path = nullptr;
        ConfigNode *value;
        if (!config_parse_assignment(*assignment, "--set", &key_path, &value, error))
            return false;
        g_autofree char *dotted_key = format_key_path(key_path);
        set_fixed_value(config, dotted_key, value);
    }
    apply_scalar_option(config, "--policy", "policy", options->policies[0]);
    return true;
}

ConfigNode *sweep_request_build_config(const SweepRequest *request, Error *error)
{
    g_autoptr(ConfigNode) config = read_sweep_config(request->options.operands[0], error);
    if (!config || !apply_scenario_options(config, &request->options, error))
        return nullptr;
    config_set_trusted(config, request->options.allows_modules);
    return g_steal_pointer(&config);
}

/* Adds "option=value" for each element of the nullptr-terminated `values`. */
static void add_option_arguments(GStrvBuilder *arguments, const char *option, char *const *values)
{
    for (; *values; values++) {
        g_autofree char *argument = g_strconcat(option, "=", *values, nullptr);
        g_strv_builder_add(arguments, argument);
    }
}

char **sweep_request_to_arguments(const SweepRequest *request)
{
    const CommandOptions *options = &request->options;
    const char *path = options->operands[0];
    g_autofree char *operand = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, nullptr);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add(arguments, operand);
    if (options->allows_modules)
        g_strv_builder_add(arguments, "--allow-modules");
    add_option_arguments(arguments, "--trace", options->trace_paths);
    add_option_arguments(arguments, "--nodes", (char *[]){options->node_count_text, nullptr});
    add_option_arguments(arguments, "--policy", options->policies);
    add_option_arguments(arguments, "--seed", (char *[]){options->seed_text, nullptr});
    add_option_arguments(arguments, "--set", options->assignments);
    add_option_arguments(arguments, "--records", (char *[]){request->records_directory, nullptr});
    return g_strv_builder_end(arguments);
}
