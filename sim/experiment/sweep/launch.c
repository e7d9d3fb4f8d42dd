#include "sim/experiment/sweep/launch.h"

#include "sim/util/pattern.h"

char *launch_get_parts_directory(const LaunchSpec *spec)
{
    /* The "./" prefix prevents a path that starts with a dash from being parsed as an option. */
    return g_strconcat(*spec->output_path == '-' ? "./" : "", spec->output_path, ".parts", nullptr);
}

/* Returns the path of a part file up to its shard id. The prefix contains the fingerprint and the
 * shard count, so the merge command's glob does not match the parts of an earlier sweep. */
static char *format_part_prefix(const LaunchSpec *spec)
{
    g_autofree char *directory = launch_get_parts_directory(spec);
    return g_strdup_printf("%s/%.8s-of-%d-part-", directory, spec->fingerprint, spec->shard_count);
}

static void append_argument(GString *command, ShellQuoteFn *quote, const char *text)
{
    g_autofree char *quoted_text = quote(text);
    g_string_append_printf(command, " %s", quoted_text);
}

char *launch_format_shard_command(const LaunchSpec *spec, const char *program,
                                  const char *shard_id_expression, ShellQuoteFn *quote)
{
    g_autofree char *directory = launch_get_parts_directory(spec);
    g_autofree char *part_prefix = format_part_prefix(spec);
    GString *command = g_string_new("mkdir -p");
    append_argument(command, quote, directory);
    g_string_append(command, " && exec");
    append_argument(command, quote, program);
    g_string_append(command, " sweep");
    for (char *const *argument = spec->arguments; *argument; argument++)
        append_argument(command, quote, *argument);
    g_string_append_printf(command, " -j %d --shard %s/%d -o", spec->workers_per_shard,
                           shard_id_expression, spec->shard_count);
    append_argument(command, quote, part_prefix);
    g_string_append_printf(command, "%s.h5", shard_id_expression);
    return g_string_free(command, FALSE);
}

char *launch_format_merge_command(const LaunchSpec *spec, const char *program)
{
    g_autofree char *part_prefix = format_part_prefix(spec);
    g_autofree char *quoted_program = shell_quote(program);
    GString *command = g_string_new(quoted_program);
    g_string_append(command, " sweep merge");
    if (spec->allow_unexercised)
        g_string_append(command, " --allow-unexercised");
    append_argument(command, shell_quote, part_prefix);
    g_string_append(command, "*.h5 -o");
    append_argument(command, shell_quote, spec->output_path);
    return g_string_free(command, FALSE);
}
