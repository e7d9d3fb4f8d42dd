/* `clustersim schema`: prints the JSON Schema of scenario files. */
#include "sim/simulation/schema.h"

#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/options.h"

static const CommandSpec COMMAND_SPEC = {
    .command = "schema",
    .operands = "",
    .summary = "Print the JSON Schema of scenario files, for completion and validation in editors.",
    .examples = "  clustersim schema > scenario.schema.json\n",
};

static bool print_schema(const CommandOptions *, Error *error)
{
    return console_print_json(build_scenario_schema(), error);
}

int execute_schema_command(int argc, char **argv)
{
    return parse_and_execute(&COMMAND_SPEC, argc, argv, print_schema);
}
