#include "sim/cli/options.h"

#include "sim/cli/console.h"
#include "sim/config/settings.h"

/* Values are declared as file names, which GLib does not convert from the locale's encoding. */
constexpr GOptionArg ONE_VALUE = G_OPTION_ARG_FILENAME;
constexpr GOptionArg VALUE_LIST = G_OPTION_ARG_FILENAME_ARRAY;
constexpr GOptionArg NO_VALUE = G_OPTION_ARG_NONE;

static void add_option_entry(GOptionContext *context, const GOptionEntry *entry,
                             GStrvBuilder *option_names)
{
    g_option_context_add_main_entries(context, (GOptionEntry[]){*entry, {}}, nullptr);
    g_autofree char *name = g_strconcat("--", entry->long_name, nullptr);
    if (entry->description)
        g_strv_builder_add(option_names, name);
}

/* Registers the options that `spec` accepts. Returns their names, such as "--trace", for suggesting
 * corrections to typos. Free the result with g_strfreev. */
static char **add_option_entries(GOptionContext *context, const CommandSpec *spec,
                                 CommandOptions *options, gboolean *is_help_requested,
                                 gboolean *skips_bad_rows)
{
    const struct {
        unsigned flag; /* an OptionFlag, or 0 if every command accepts the option */
        GOptionEntry entry;
    } shared_options[] = {
        {OPTION_TRACE,
         {"trace", 0, 0, VALUE_LIST, &options->trace_paths,
          "Job trace; may be repeated to merge several files", "FILE"}},
        {OPTION_NODES,
         {"nodes", 0, 0, ONE_VALUE, &options->node_count_text, "Number of nodes", "N"}},
        {OPTION_POLICY,
         {"policy", 0, 0, VALUE_LIST, &options->policies,
          "Preset (see clustersim --help), policy file or directory", "POLICY"}},
        {OPTION_SEED, {"seed", 0, 0, ONE_VALUE, &options->seed_text, "Random seed", "N"}},
        {OPTION_SET,
         {"set", 0, 0, VALUE_LIST, &options->assignments,
          "Override a key, such as teams.nlp.quota=64; may be repeated", "KEY=VALUE"}},
        {OPTION_TRACE_SET,
         {"set", 0, 0, VALUE_LIST, &options->assignments,
          "Override a trace or workload key, such as to=30d; may be repeated", "KEY=VALUE"}},
        {OPTION_MODULES,
         {"allow-modules", 0, 0, NO_VALUE, &options->allows_modules,
          "Load and run the code listed in the scenario's `modules`", nullptr}},
        {OPTION_SKIP_BAD_ROWS,
         {"skip-bad-rows", 0, 0, NO_VALUE, skips_bad_rows,
          "Skip and count invalid trace rows instead of failing", nullptr}},
        {OPTION_OUTPUT,
         {"output", 'o', 0, ONE_VALUE, &options->output_path, "Output file", "FILE"}},
        {OPTION_JSON, {"json", 0, 0, NO_VALUE, &options->prints_json, "Print JSON", nullptr}},
        {0, {"help", 'h', 0, NO_VALUE, is_help_requested, "Print this help", nullptr}},
        {0, {G_OPTION_REMAINING, 0, 0, VALUE_LIST, &options->operands, nullptr, nullptr}},
    };
    g_autoptr(GStrvBuilder) option_names = g_strv_builder_new();
    for (const GOptionEntry *entry = spec->extra_options; entry && entry->long_name; entry++)
        add_option_entry(context, entry, option_names);
    for (size_t i = 0; i < G_N_ELEMENTS(shared_options); i++)
        if (!shared_options[i].flag || (spec->option_flags & shared_options[i].flag))
            add_option_entry(context, &shared_options[i].entry, option_names);
    return g_strv_builder_end(option_names);
}

static bool set_option_error(const GError *parse_error, char **option_names, Error *error)
{
    if (!g_error_matches(parse_error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        return set_input_error(error, (FileLocation){}, "%c%s",
                               g_ascii_tolower(*parse_error->message), parse_error->message + 1);
    const char *argument = strchr(parse_error->message, '-');
    g_autofree char *option = g_strndup(argument, strcspn(argument, "="));
    return set_unknown_name_error(error, (FileLocation){}, "option", option,
                                  (const char *const *)option_names);
}

/* Replaces the usage paragraph of GLib's generated help, but not its list of options. */
static void print_help(const CommandSpec *spec, GOptionContext *context, Error *error)
{
    g_autofree char *generated_help = g_option_context_get_help(context, TRUE, nullptr);
    g_autofree char *text =
        g_strdup_printf("Usage: clustersim %s%s%s [OPTION]...\n\n%s%sExamples:\n%s", spec->command,
                        *spec->operands ? " " : "", spec->operands, spec->summary,
                        strstr(generated_help, "\n\n"), spec->examples);
    console_print_help(text, error);
}

static bool check_operand_count(const CommandSpec *spec, char **operands, Error *error)
{
    int operand_count = (int)g_strv_length(operands);
    if (operand_count > spec->max_operand_count)
        return set_input_error(error, (FileLocation){},
                               "unexpected argument '%s'; usage: clustersim %s %s",
                               operands[spec->max_operand_count], spec->command, spec->operands);
    if (operand_count < spec->min_operand_count)
        return set_input_error(error, (FileLocation){}, "missing argument; usage: clustersim %s %s",
                               spec->command, spec->operands);
    return true;
}

static void append_string(char ***list, const char *text)
{
    guint string_count = g_strv_length(*list);
    *list = g_renew(char *, *list, string_count + 2);
    (*list)[string_count] = g_strdup(text);
    (*list)[string_count + 1] = nullptr;
}

/* Returns a copy of `argv` with -j4 split into -j 4, because GLib rejects the joined form. */
static char **split_worker_option(int argc, char **argv)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    bool is_before_separator = true;
    for (int i = 0; i < argc; i++) {
        is_before_separator &= !g_str_equal(argv[i], "--");
        if (is_before_separator && g_str_has_prefix(argv[i], "-j") && g_ascii_isdigit(argv[i][2]))
            g_strv_builder_add_many(arguments, "-j", argv[i] + 2, nullptr);
        else
            g_strv_builder_add(arguments, argv[i]);
    }
    return g_strv_builder_end(arguments);
}

bool options_parse(const CommandSpec *spec, int argc, char **argv, CommandOptions *options,
                   Error *error)
{
    *options = (CommandOptions){};
    gboolean is_help_requested = FALSE, skips_bad_rows = FALSE;
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_help_enabled(context, FALSE);
    g_auto(GStrv) option_names =
        add_option_entries(context, spec, options, &is_help_requested, &skips_bad_rows);

    g_autoptr(GError) parse_error = nullptr;
    g_auto(GStrv) arguments = split_worker_option(argc, argv);
    if (!g_option_context_parse_strv(context, &arguments, &parse_error)) {
        *options = (CommandOptions){}; /* on error, GLib has already freed the parsed values */
        return set_option_error(parse_error, option_names, error);
    }
    if (is_help_requested) {
        print_help(spec, context, error);
        return false;
    }

    char ***lists[] = {&options->operands, &options->trace_paths, &options->policies,
                       &options->assignments};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (!*lists[i])
            *lists[i] = g_new0(char *, 1);
    if (skips_bad_rows)
        append_string(&options->assignments, "skip_bad_rows=true");
    return check_operand_count(spec, options->operands, error);
}

void options_clear(CommandOptions *options)
{
    g_strfreev(options->operands);
    g_strfreev(options->trace_paths);
    g_strfreev(options->policies);
    g_strfreev(options->assignments);
    g_free(options->node_count_text);
    g_free(options->seed_text);
    g_free(options->output_path);
    *options = (CommandOptions){};
}

int parse_and_execute(const CommandSpec *spec, int argc, char **argv, CommandHandler *handler)
{
    Error error = {};
    g_auto(CommandOptions) options = {};
    bool is_successful =
        options_parse(spec, argc, argv, &options, &error) && handler(&options, &error);
    return is_successful ? EXIT_SUCCESS : console_finish(&error);
}
