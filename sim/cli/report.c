/* `clustersim report`: validates the arguments, then runs the Python package to write the HTML. */
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/options.h"
#include "sim/cli/output_path.h"
#include "sim/cli/python.h"
#include "sim/output/hdf5/result_file.h"

constexpr int MAX_RESULT_FILES = 50;

static const CommandSpec COMMAND_SPEC = {
    .command = "report",
    .operands = "RESULT...",
    .summary =
        "Write a self-contained HTML report: the allocation report of one run, a comparison of\n"
        "several runs, or the plots of a sweep. By default, it is written next to the first "
        "RESULT.",
    .examples = "  clustersim report results/today.h5 -o today.html\n"
                "  clustersim report results/today.h5 --by week --price 2.50 --csv showback.csv\n",
    .option_flags = OPTION_OUTPUT,
    .min_operand_count = 1,
    .max_operand_count = MAX_RESULT_FILES,
};

typedef struct {
    char *csv_path, *period, *currency, *title;
    char **prices;
} ReportOptions;

static void report_options_clear(ReportOptions *report_options)
{
    g_free(report_options->csv_path);
    g_free(report_options->period);
    g_free(report_options->currency);
    g_free(report_options->title);
    g_strfreev(report_options->prices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportOptions, report_options_clear)

/* Does nothing if `value` is nullptr. */
static void forward_option(GStrvBuilder *arguments, const char *option, const char *value)
{
    g_autofree char *argument = value ? g_strconcat(option, "=", value, nullptr) : nullptr;
    if (argument)
        g_strv_builder_add(arguments, argument);
}

/* Does nothing if `path` is nullptr. */
static bool forward_output_path(GStrvBuilder *arguments, const char *option, const char *path,
                                const ConfigNode *inputs, Error *error)
{
    if (!path)
        return true;
    g_autofree char *target_path = prepare_output_path(path, inputs, error);
    if (target_path && is_result_file(target_path))
        return set_input_error(error, (FileLocation){path, 0},
                               "is a result file; specify a different file for %s", option);
    forward_option(arguments, option, target_path);
    return target_path != nullptr;
}

static bool exec_report_module(const CommandOptions *options, const ReportOptions *report_options,
                               Error *error)
{
    if (report_options->csv_path &&
        (report_options->csv_path[0] == '-' || !report_options->csv_path[0]))
        return set_input_error(error, (FileLocation){"--csv", 0}, "expected an output file name");
    g_autoptr(ConfigNode) inputs = config_new(CONFIG_LIST, (FileLocation){});
    for (char **path = options->operands; *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return set_input_error(error, (FileLocation){*path, 0}, "cannot read: no such file");
        config_append(inputs, config_new(CONFIG_NULL, (FileLocation){g_intern_string(*path), 0}));
    }

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!forward_output_path(builder, "--output", options->output_path, inputs, error) ||
        !forward_output_path(builder, "--csv", report_options->csv_path, inputs, error))
        return false;
    forward_option(builder, "--by", report_options->period);
    forward_option(builder, "--currency", report_options->currency);
    forward_option(builder, "--title", report_options->title);
    for (char **price = report_options->prices; price && *price; price++)
        forward_option(builder, "--price", *price);
    for (char **path = options->operands; *path; path++)
        forward_option(builder, "--result", *path);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    return exec_python_module("clustersim.report", (const char *const *)arguments, error);
}

int execute_report_command(int argc, char **argv)
{
    g_auto(ReportOptions) report_options = {};
    const GOptionEntry extra_options[] = {
        {"csv", 0, 0, G_OPTION_ARG_FILENAME, &report_options.csv_path,
         "Also write the showback table", "FILE"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &report_options.period,
         "Billing period: month (default if the trace has dates) or week", "PERIOD"},
        {"price", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &report_options.prices,
         "Price per GPU-hour; may be repeated, once per pool", "[POOL=]N"},
        {"currency", 0, 0, G_OPTION_ARG_FILENAME, &report_options.currency,
         "Currency of --price, such as EUR", "TEXT"},
        {"title", 0, 0, G_OPTION_ARG_FILENAME, &report_options.title, "Report title", "TEXT"},
        {},
    };
    CommandSpec spec = COMMAND_SPEC;
    spec.extra_options = extra_options;

    Error error = {};
    g_auto(CommandOptions) options = {};
    bool is_successful = options_parse(&spec, argc, argv, &options, &error) &&
                         exec_report_module(&options, &report_options, &error);
    return is_successful ? EXIT_SUCCESS : console_finish(&error);
}
