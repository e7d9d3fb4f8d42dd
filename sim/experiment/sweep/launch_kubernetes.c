#include "sim/experiment/sweep/launch_kubernetes.h"

#include "sim/util/file.h"
#include "sim/util/pattern.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

/* A pod's host name has at most 63 characters, including the fingerprint and completion index. */
constexpr int MAX_SWEEP_NAME_LENGTH = 32;
constexpr char PROGRAM_NAME[] = "clustersim";
/* The user and group `nobody`. The `restricted` Pod Security Standard forbids running as root. */
constexpr uid_t UNPRIVILEGED_ID = 65534;
/* The ratio of the memory limit to the request. The number of preemptions, and hence the size of a
 * run's record, is unknown before the run. */
constexpr int MEMORY_LIMIT_FACTOR = 4;

/* A printf format. The manifest's podFailurePolicy does not retry exit status 1 (a failed run) or 2
 * (invalid input), which are deterministic. An evicted pod resumes from its journal, and does not
 * count against the backoff limit. */
static const char MANIFEST_TEMPLATE[] = {
#embed "indexed_job.yaml.in" suffix(, '\0')
};

/* Kubernetes expands $(NAME) in a command, even inside shell quotes, and unescapes $$ to $. */
static char *quote_pod_argument(const char *text)
{
    g_autofree char *shell_word = g_shell_quote(text);
    GString *escaped_word = g_string_new(shell_word);
    g_string_replace(escaped_word, "$", "$$", 0);
    return g_string_free(escaped_word, FALSE);
}

/* Converts the UTF-8 `text` to a double-quoted ASCII scalar, which `owned_strings` owns. */
static const char *quote_yaml_string(GPtrArray *owned_strings, const char *text)
{
    GString *quoted_text = g_string_new("\"");
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character == '"' || character == '\\')
            g_string_append_printf(quoted_text, "\\%c", (char)character);
        else if (character < 128 && g_ascii_isprint(character))
            g_string_append_c(quoted_text, (char)character);
        else
            g_string_append_printf(quoted_text, "\\U%08x", character);
    }
    char *scalar = g_string_free(g_string_append_c(quoted_text, '"'), FALSE);
    g_ptr_array_add(owned_strings, scalar);
    return scalar;
}

static char *format_job_name(const LaunchSpec *spec)
{
    g_autofree char *sweep_name = g_ascii_strdown(spec->name, MAX_SWEEP_NAME_LENGTH);
    g_strcanon(sweep_name, G_CSET_a_2_z G_CSET_DIGITS, '-');
    return g_strdup_printf("%s-%s-%.8s", PROGRAM_NAME, sweep_name, spec->fingerprint);
}

/* The estimate includes the workers, and the parent process with its trace cache and journal. */
static double estimate_pod_memory_mib(const LaunchSpec *spec)
{
    constexpr double GRANULARITY_MIB = 128;
    double total_mib = (double)spec->run_memory_bytes / (1 << 20) * (spec->workers_per_shard + 1);
    return (ceil(total_mib / GRANULARITY_MIB) + 1) * GRANULARITY_MIB;
}

/* Returns the supplementary group ids of this process other than 0, separated by commas. */
static char *format_supplementary_groups()
{
    gid_t group_ids[NGROUPS_MAX];
    int group_count = getgroups(NGROUPS_MAX, group_ids);
    GString *text = g_string_new(nullptr);
    for (int i = 0; i < group_count; i++)
        if (group_ids[i] != 0)
            g_string_append_printf(text, "%s%u", text->len ? ", " : "", group_ids[i]);
    return g_string_free(text, FALSE);
}

bool create_pod_parts_directory(const LaunchSpec *spec, Error *error)
{
    g_autofree char *directory = launch_get_parts_directory(spec);
    return create_directory(directory, error) &&
           (geteuid() != 0 || lchown(directory, UNPRIVILEGED_ID, (gid_t)-1) == 0 ||
            set_system_error(error, "%s: cannot change the owner to the pods' user %u: %s",
                             directory, UNPRIVILEGED_ID, strerror(errno)));
}

static bool validate_pod_options(const LaunchSpec *spec, const ShardPodOptions *pod_options,
                                 Error *error)
{
    if (!pattern_matches("^(?=.{1,253}$)[a-z0-9]([a-z0-9.-]*[a-z0-9])?\\z", pod_options->claim_name,
                         0))
        return set_input_error(
            error, (FileLocation){"--claim", 0},
            "'%s' is not a valid claim name; expected lower-case letters, digits, dashes and dots",
            pod_options->claim_name);
    if (!pattern_matches("^[!-~]+\\z", pod_options->image, 0))
        return set_input_error(error, (FileLocation){"--image", 0},
                               "'%s' is not a valid image name", pod_options->image);
    g_autofree char *mount_prefix = g_strconcat(pod_options->mount_path, "/", nullptr);
    g_autofree char *directory = g_strconcat(spec->working_directory, "/", nullptr);
    return g_str_has_prefix(directory, mount_prefix) ||
           set_input_error(error, (FileLocation){"--mount", 0},
                           "the mount path must be the working directory, %s, or one of its "
                           "ancestors other than /",
                           spec->working_directory);
}

char *generate_job_manifest(const LaunchSpec *spec, const ShardPodOptions *pod_options,
                            Error *error)
{
    if (!validate_pod_options(spec, pod_options, error))
        return nullptr;
    g_autofree char *shard_command = launch_format_shard_command(
        spec, PROGRAM_NAME, "$((JOB_COMPLETION_INDEX + 1))", quote_pod_argument);
    if (!g_utf8_validate(shard_command, -1, nullptr) ||
        !g_utf8_validate(spec->working_directory, -1, nullptr)) {
        set_input_error(error, (FileLocation){},
                        "names and paths in a manifest must be valid UTF-8");
        return nullptr;
    }
    g_autofree char *job_name = format_job_name(spec);
    g_autofree char *merge_command = launch_format_merge_command(spec, PROGRAM_NAME);
    g_autoptr(GPtrArray) owned_strings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *supplementary_groups = format_supplementary_groups();
    bool is_root = geteuid() == 0;
    double memory_mib = estimate_pod_memory_mib(spec);
    return g_strdup_printf(MANIFEST_TEMPLATE, job_name,
                           quote_yaml_string(owned_strings, merge_command), spec->shard_count,
                           spec->shard_count, is_root ? UNPRIVILEGED_ID : geteuid(),
                           is_root ? UNPRIVILEGED_ID : getegid(), supplementary_groups,
                           quote_yaml_string(owned_strings, pod_options->image),
                           quote_yaml_string(owned_strings, spec->working_directory),
                           quote_yaml_string(owned_strings, shard_command), spec->workers_per_shard,
                           memory_mib, spec->workers_per_shard, MEMORY_LIMIT_FACTOR * memory_mib,
                           quote_yaml_string(owned_strings, pod_options->mount_path),
                           quote_yaml_string(owned_strings, pod_options->claim_name));
}
