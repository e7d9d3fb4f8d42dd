/* Parses a command's operands and options, and prints its help. */
#pragma once

#include "sim/util/error.h"

/* The shared options that a command can accept. */
typedef enum : unsigned {
    OPTION_TRACE = 1 << 0,
    OPTION_NODES = 1 << 1,
    OPTION_POLICY = 1 << 2,
    OPTION_SEED = 1 << 3,
    OPTION_SET = 1 << 4,
    OPTION_OUTPUT = 1 << 5,
    OPTION_JSON = 1 << 6,
    OPTION_MODULES = 1 << 7,
    OPTION_SKIP_BAD_ROWS = 1 << 8, /* parsed into the assignment skip_bad_rows=true */
    OPTION_TRACE_SET = 1 << 9,     /* --set, with the help text of `clustersim trace` */
    SCENARIO_OPTIONS = OPTION_MODULES | OPTION_SKIP_BAD_ROWS | OPTION_TRACE | OPTION_NODES |
                       OPTION_POLICY | OPTION_SEED | OPTION_SET,
} OptionFlag;

/* A command's syntax and help text. */
typedef struct {
    const char *command;  /* such as "trace info" */
    const char *operands; /* as in the usage line, such as "FILE" */
    const char *summary;
    const char *examples;  /* indented lines */
    unsigned option_flags; /* OptionFlag bits */
    int min_operand_count, max_operand_count;
    /* Command-specific options, terminated by a zeroed entry. May be nullptr. */
    const GOptionEntry *extra_options;
} CommandSpec;

typedef struct {
    char **operands, **trace_paths, **policies,
        **assignments;                               /* nullptr-terminated; never nullptr */
    char *node_count_text, *seed_text, *output_path; /* nullptr if not specified */
    gboolean prints_json, allows_modules;
} CommandOptions;

/* Parses the arguments after argv[0]. Returns false if the command must not run: either `error` is
 * set, or --help was specified and the help has been printed. Call options_clear in every case. */
[[nodiscard]] bool options_parse(const CommandSpec *spec, int argc, char **argv,
                                 CommandOptions *options, Error *error);
void options_clear(CommandOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandOptions, options_clear)

/* Returns false after setting `error`. */
typedef bool CommandHandler(const CommandOptions *options, Error *error);

/* Parses the arguments, calls `handler`, prints any error and returns the exit status. */
int parse_and_execute(const CommandSpec *spec, int argc, char **argv, CommandHandler *handler);
