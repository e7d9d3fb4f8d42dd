/* The program entry point: top-level help, --version, and dispatch to a command. */
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/config/settings.h"
#include "sim/simulation/policy_help.h"
#include "sim/simulation/simulation.h"
#include "sim/util/version.h"

typedef struct {
    const char *name;
    int (*execute)(int argc, char **argv);
    const char *summary;
} CommandDescriptor;

static const CommandDescriptor COMMANDS[] = {
    {"run", execute_run_command,
     "Simulate a scenario, print a summary, and write the result to HDF5"},
    {"compare", execute_compare_command, "Compare policies, scenarios or result files"},
    {"check", execute_check_command,
     "Print each team's effective limits and warn of misconfigurations"},
    {"explain", execute_explain_command,
     "Print one job's timeline: pending reasons, preemptions and lost work"},
    {"backtest", execute_backtest_command,
     "Compare simulated start times with those recorded in the trace"},
    {"sweep", execute_sweep_command,
     "Run a parameter sweep, or search for a value at which the promises hold"},
    {"verify", execute_verify_command,
     "Search for workloads that break a policy's promises, and minimize them"},
    {"report", execute_report_command, "Write an HTML report of one run, several runs, or a sweep"},
    {"trace", execute_trace_command, "Describe, convert or generate a job trace"},
    {"init", execute_init_command,
     "Write a commented scenario template, optionally derived from a trace"},
    {"schema", execute_schema_command, "Print the JSON Schema of scenario files"},
};

static const char HELP_HEADER[] =
    "clustersim replays a job trace on a shared GPU cluster, under a scheduling policy.\n"
    "\n"
    "Usage: clustersim COMMAND [ARGUMENT]... [OPTION]...\n"
    "       clustersim COMMAND --help\n"
    "       clustersim help MODULE.so\n"
    "       clustersim --version\n"
    "\n"
    "Commands:\n";

static const char HELP_FOOTER[] =
    "\n"
    "Examples:\n"
    "  clustersim init\n"
    "  clustersim compare examples/demo.yaml\n"
    "  clustersim compare --trace jobs.csv --nodes 64\n"
    "  clustersim run examples/demo.yaml --policy cohort --set policy.backfill=conservative\n"
    "  clustersim trace info jobs.csv\n"
    "\n"
    "Exit status: 0 success; 1 a promise is broken or not exercised, or a sweep run failed;\n"
    "2 invalid usage or input; 3 system error (disk, memory).\n"
    "\n";

static void print_main_help(Error *error)
{
    g_autoptr(GString) text = g_string_new(HELP_HEADER);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        g_string_append_printf(text, "  %-10s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    g_autofree char *policy_help = simulation_format_policy_help();
    g_string_append_printf(text, "%s%s", HELP_FOOTER, policy_help);
    console_print_help(text->str, error);
}

static void print_module_help(const char *path, Error *error)
{
    g_autofree char *help = simulation_format_module_help(path, error);
    if (!help)
        return;
    /* The text comes from the module, so each line is escaped. */
    g_autoptr(GString) text = g_string_new(nullptr);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(help), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *escaped_line = escape_control_characters(*line);
        g_string_append_printf(text, "%s\n", escaped_line);
    }
    console_print_help(text->str, error);
}

static int dispatch_command(int argc, char **argv)
{
    const char *command_names[G_N_ELEMENTS(COMMANDS) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (argc > 0 && g_str_equal(argv[0], COMMANDS[i].name))
            return COMMANDS[i].execute(argc, argv);
        command_names[i] = COMMANDS[i].name;
    }
    Error error;
    if (argc > 0 && argv[0][0] != '-')
        set_unknown_name_error(&error, (FileLocation){}, "command", argv[0], command_names);
    else
        set_input_error(&error, (FileLocation){},
                        "expected a command as the first argument; see clustersim --help");
    return console_finish(&error);
}

/* `argv` holds the arguments after `help`. `help trace info` is run as `trace info --help`. */
static int dispatch_help(int argc, char **argv)
{
    Error error = {};
    if (argc == 0 || argv[0][0] == '-' || g_str_equal(argv[0], "help"))
        print_main_help(&error);
    else if (g_str_has_suffix(argv[0], ".so"))
        print_module_help(argv[0], &error);
    else if (argc == 1)
        return dispatch_command(2, (char *[]){argv[0], "--help", nullptr});
    else
        return dispatch_command(3, (char *[]){argv[0], argv[1], "--help", nullptr});
    return console_finish(&error);
}

static int print_version()
{
    Error error = {};
    console_print_help("clustersim " CLUSTERSIM_VERSION "\n", &error);
    return console_finish(&error);
}

int main(int argc, char **argv)
{
    console_install_error_handlers();
    const char *first_argument = argc > 1 ? argv[1] : "";
    if (g_strv_contains((const char *[]){"--help", "-h", "help", nullptr}, first_argument))
        return dispatch_help(argc - 2, argv + 2);
    if (g_str_equal(first_argument, "--version"))
        return print_version();
    return dispatch_command(argc - 1, argv + 1);
}
