#include "tests/fuzz/targets.h"

#include "sim/config/window.h"
#include "sim/simulation/simulation.h"
#include "sim/trace/reader/cells.h"
#include "sim/trace/reader/dates.h"
#include "sim/util/hostlist.h"
#include "sim/util/units.h"

#include <glib/gstdio.h>

#define CLUSTER_AND_POLICY "cluster: 2\npolicy: fifo\n"
#define ONE_JOB_TRACE "trace: {jobs: [{submit: 0, duration: 1, gpus: 1, team: a}]}\n"

#define INPUT_FILE "input"
#define SCENARIO_FILE "scenario.yaml"
#define SLURM_CONF_FILE "slurm.conf"

/* The content of SLURM_CONF_FILE, for the targets that fuzz Slurm's other files. */
static const char SLURM_CONF[] = "PriorityType=priority/multifactor\n"
                                 "AccountingStorageEnforce=associations,limits,qos\n"
                                 "GresTypes=gpu\nNodeName=n[1-2] CPUs=8 Gres=gpu:8\n"
                                 "PartitionName=main Nodes=ALL Default=YES\n";

/* A target has either a `parse` function or a `scenario` that refers to INPUT_FILE. If it has
 * neither, the input is the scenario. */
typedef struct {
    const char *name;
    bool (*parse)(const char *text, Error *error);
    const char *scenario;
} FuzzTarget;

static bool parse_cell(const char *text, Error *error)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("CET-1CEST,M3.5.0,M10.5.0/3");
    char ungrouped_text[MAX_NUMBER_LENGTH];
    Millis time, reparsed_time;
    double value;
    bool is_accepted = cell_strip_group_separators(text, true, ungrouped_text) ||
                       cell_parse_number(text, true, &value);
    if (cell_parse_duration(text, false, &time)) {
        g_assert(duration_parse(serialize_duration(time).text, &reparsed_time) &&
                 reparsed_time == time);
        is_accepted = true;
    }
    for (DateStyle style = DATES_UNDETERMINED; style <= DATES_SPREADSHEET; style++)
        is_accepted |= cell_parse_date(text, zone, &(DateStyle){style}, &time);
    return is_accepted ||
           set_input_error(error, (FileLocation){}, "not a number, duration or date");
}

static bool parse_hostlist(const char *text, Error *error)
{
    g_auto(StringTable) hosts = {};
    return hostlist_expand(text, (FileLocation){}, &hosts, error);
}

static bool parse_window(const char *text, Error *error)
{
    bool is_in_window[MINUTES_PER_WEEK] = {};
    return window_parse_minutes(text, (FileLocation){}, is_in_window, error);
}

static const FuzzTarget TARGETS[] = {
    {"dates", .parse = parse_cell},
    {"hostlist", .parse = parse_hostlist},
    {"window", .parse = parse_window},
    {"scenario", .scenario = nullptr},
    {"trace", .scenario = CLUSTER_AND_POLICY "trace: input"},
    {"trace-skipping", .scenario = CLUSTER_AND_POLICY "trace: input\nskip_bad_rows: true"},
    {"philly-json", .scenario = CLUSTER_AND_POLICY "trace: {file: input, format: philly-json}"},
    {"json", .scenario = CLUSTER_AND_POLICY "trace: {file: input, format: json}"},
    {"pbs", .scenario = CLUSTER_AND_POLICY "trace: {file: input, format: pbs}"},
    {"slurmdbd", .scenario = CLUSTER_AND_POLICY "trace: {file: input, format: slurmdbd}"},
    {"sacct", .scenario = CLUSTER_AND_POLICY "trace: input"},
    {"kueue-workloads", .scenario = CLUSTER_AND_POLICY "trace: input"},
    {"rates", .scenario = CLUSTER_AND_POLICY
              "trace: {service: {name: s, gpus: 1, replicas: {peak: 2, file: input}}}"},
    {"faults",
     .scenario = ONE_JOB_TRACE "policy: fifo\ncluster: {nodes: 2, failures: {file: input}}"},
    {"topology", .scenario = ONE_JOB_TRACE "policy: fifo\ncluster: {fabric: {file: input}}"},
    {"kueue-manifests", .scenario = ONE_JOB_TRACE "policy: {kueue: input}"},
    {"slurm-conf", .scenario = ONE_JOB_TRACE "policy: {slurm: {conf: input}}"},
    {"slurm-accounts",
     .scenario = ONE_JOB_TRACE "policy: {slurm: {conf: slurm.conf, accounts: input}}"},
    {"slurm-qos", .scenario = ONE_JOB_TRACE "policy: {slurm: {conf: slurm.conf, qos: input}}"},
};

static char *write_file(const char *directory, const char *name, const char *bytes, gssize size)
{
    char *path = g_build_filename(directory, name, nullptr);
    g_unlink(path); /* G_FILE_SET_CONTENTS_NONE does not truncate an existing file */
    bool ok = g_file_set_contents_full(path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, nullptr);
    g_assert(ok);
    return path;
}

static bool load_scenario(const char *path, Error *error)
{
    ConfigNode *config = config_read_file(path, error);
    if (!config)
        return false;
    Simulation simulation;
    bool ok = simulation_load_without_jobs(&simulation, config, error);
    simulation_clear(&simulation);
    return ok;
}

static bool run_target(const FuzzTarget *target, const char *bytes, size_t size,
                       const char *directory, Error *error)
{
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    if (target->parse)
        return target->parse(text, error);
    /* A fuzzed scenario must not refer to files outside `directory`. */
    if (!target->scenario && (strpbrk(text, "/\\") || strstr(text, "..")))
        return set_input_error(error, (FileLocation){},
                               "a path may be outside the temporary directory");
    g_autofree char *input_path =
        write_file(directory, INPUT_FILE, size ? bytes : "", (gssize)size);
    g_autofree char *scenario_path =
        target->scenario ? write_file(directory, SCENARIO_FILE, target->scenario, -1) : nullptr;
    return load_scenario(scenario_path ? scenario_path : input_path, error);
}

bool fuzz_target_run(const char *name, const char *bytes, size_t size, const char *directory,
                     Error *error)
{
    const FuzzTarget *target = TARGETS;
    while (!g_str_equal(target->name, name))
        if (++target == TARGETS + G_N_ELEMENTS(TARGETS))
            g_error("unknown fuzz target '%s'", name);
    *error = (Error){};
    bool is_accepted = run_target(target, bytes, size, directory, error);
    g_assert(is_accepted || (error->kind != ERROR_NONE && *error->message));
    return is_accepted;
}

char *fuzz_create_directory()
{
    char *directory = g_dir_make_tmp("clustersim-fuzz-XXXXXX", nullptr);
    g_assert(directory);
    g_free(write_file(directory, SLURM_CONF_FILE, SLURM_CONF, -1));
    return directory;
}

void fuzz_remove_directory(char *directory)
{
    static const char *const FILE_NAMES[] = {INPUT_FILE, SCENARIO_FILE, SLURM_CONF_FILE};
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_NAMES); i++) {
        g_autofree char *path = g_build_filename(directory, FILE_NAMES[i], nullptr);
        g_unlink(path);
    }
    g_rmdir(directory);
    g_free(directory);
}
