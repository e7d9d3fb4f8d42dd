/* The `verify` command. */
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/output_path.h"
#include "sim/cli/scenario_options.h"
#include "sim/config/settings.h"
#include "sim/config/tree/config_files.h"
#include "sim/experiment/worker_pool.h"
#include "sim/output/json/verify_json.h"
#include "sim/output/text/verify_junit.h"
#include "sim/output/text/verify_report.h"

constexpr int MAX_RANDOM_RUNS = 100000000;

/* For an option that was not specified, a string is nullptr. */
typedef struct {
    CommandOptions options;
    char *output_directory, *run_count_text, *worker_count_text, *junit_path;
    gboolean allow_unexercised;
} VerifyRequest;

static const CommandSpec VERIFY_SPEC = {
    .command = "verify",
    .operands = "[SCENARIO]",
    .summary =
        "Test the policy's promises with the trace (if any), directed tests and a random search.\n"
        "Reports a minimized counterexample for each broken promise, and a fix if one is found.\n"
        "The exit status is 1 if a promise is broken, or a specified promise is not exercised.",
    .examples =
        "  clustersim verify examples/short-notice.yaml\n"
        "  clustersim verify examples/short-notice.yaml --set checkpoint.write=90s\n"
        "  clustersim verify policy.yaml --runs 50000 --junit verify.xml -o counterexamples\n",
    .option_flags = SCENARIO_OPTIONS | OPTION_JSON,
    .max_operand_count = 1,
};

static bool parse_request(int argc, char **argv, VerifyRequest *request, Error *error)
{
    CommandSpec spec = VERIFY_SPEC;
    spec.extra_options = (const GOptionEntry[]){
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output_directory,
         "Counterexample directory (default: " RESULTS_DIRECTORY "/SCENARIO-verify)", "DIR"},
        {"runs", 0, 0, G_OPTION_ARG_FILENAME, &request->run_count_text,
         "Maximum runs of the random search (default: up to 4,000)", "N"},
        {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, &request->worker_count_text,
         "Parallel runs (default: one per core)", "N"},
        {"junit", 0, 0, G_OPTION_ARG_FILENAME, &request->junit_path,
         "Also write the verdicts as JUnit XML", "FILE"},
        {"allow-unexercised", 0, 0, G_OPTION_ARG_NONE, &request->allow_unexercised,
         "Exit with 0 even if a specified promise is not exercised", nullptr},
        {},
    };
    return options_parse(&spec, argc, argv, &request->options, error);
}

static void verify_request_clear(VerifyRequest *request)
{
    options_clear(&request->options);
    g_free(request->output_directory);
    g_free(request->run_count_text);
    g_free(request->worker_count_text);
    g_free(request->junit_path);
}

/* Leaves `count` unchanged if `text` is nullptr. */
static bool parse_count_option(const char *option, const char *text, int32_t min_count,
                               int32_t max_count, int32_t *count, Error *error)
{
    if (!text)
        return true;
    g_autoptr(ConfigNode) value = config_new_scalar(text, (FileLocation){});
    Setting setting = {.key = option, .type = SETTING_INTEGER, .min = min_count, .max = max_count};
    return setting_bind(value, &setting, count, error);
}

/* Checks that the nearest existing ancestor of `path`, or `path` itself, is a directory. */
static bool validate_output_directory(const char *path, Error *error)
{
    if (!*path)
        return set_input_error(error, (FileLocation){"-o", 0}, "the directory name is empty");
    g_autofree char *ancestor_path = g_strdup(path);
    while (!g_file_test(ancestor_path, G_FILE_TEST_EXISTS) && strlen(ancestor_path) > 1) {
        g_autofree char *child_path = ancestor_path;
        ancestor_path = g_path_get_dirname(child_path);
    }
    return !g_file_test(ancestor_path, G_FILE_TEST_EXISTS) ||
           g_file_test(ancestor_path, G_FILE_TEST_IS_DIR) ||
           set_input_error(error, (FileLocation){ancestor_path, 0},
                           "is a file; -o requires a directory");
}

/* `junit_path` may be nullptr. */
static bool write_reports(const VerifyRequest *request, const Verification *verification,
                          const char *scenario_name, const char *junit_path, Error *error)
{
    bool allow_unexercised = request->allow_unexercised;
    if (junit_path) {
        g_autofree char *xml =
            format_verification_junit(verification, scenario_name, allow_unexercised);
        AccessLimit access_limit =
            config_get_access_limit(verification->original.simulation.config);
        if (!file_replace_with_limit(junit_path, xml, strlen(xml), access_limit, error))
            return false;
    }
    if (request->options.prints_json)
        return console_print_json(
            verification_to_json(verification, scenario_name, allow_unexercised), error);
    TextBuffer buffer = console_new_buffer();
    render_verification(&buffer, verification, scenario_name, allow_unexercised);
    return console_print_text(&buffer, error);
}

static bool execute_verify(const VerifyRequest *request, Verification *verification, Error *error)
{
    const CommandOptions *options = &request->options;
    int32_t run_count = NONE, worker_count = 0;
    if (!parse_count_option("--runs", request->run_count_text, 0, MAX_RANDOM_RUNS, &run_count,
                            error) ||
        !parse_count_option("-j", request->worker_count_text, 1, MAX_WORKERS, &worker_count, error))
        return false;
    g_autoptr(ConfigNode) config = build_single_run_config(options, "verify", error);
    if (!config)
        return false;
    g_autofree char *scenario_name = get_run_name(options, options->operands[0]);
    g_autofree char *default_directory =
        g_strconcat(RESULTS_DIRECTORY "/", scenario_name, "-verify", nullptr);
    const char *output_directory =
        request->output_directory ? request->output_directory : default_directory;
    g_autofree char *junit_path =
        request->junit_path
            ? prepare_output_of_kind(request->junit_path, OUTPUT_JUNIT_REPORT, config, error)
            : nullptr;
    if ((request->junit_path && !junit_path) ||
        !validate_output_directory(output_directory, error) ||
        !verification_load(verification, config, error))
        return false;

    FOR_EACH (warning, verification_get_scenario(verification)->warnings)
        console_print_warning(warning->location, warning->message);
    CampaignOptions campaign_options = {
        .max_random_runs =
            run_count != NONE ? run_count : verification_get_default_run_count(verification),
        .worker_count = worker_count};
    return verification_run(verification, campaign_options, output_directory,
                            !request->output_directory, error) &&
           write_reports(request, verification, scenario_name, junit_path, error);
}

int execute_verify_command(int argc, char **argv)
{
    Error error = {};
    VerifyRequest request = {};
    g_auto(Verification) verification = {};
    bool has_failed = parse_request(argc, argv, &request, &error) &&
                      execute_verify(&request, &verification, &error) &&
                      verification_fails(&verification, request.allow_unexercised);
    verify_request_clear(&request);
    return has_failed ? EXIT_FAILURE : console_finish(&error);
}
