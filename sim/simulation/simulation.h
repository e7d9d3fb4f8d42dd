/* Loads a scenario with its policy from a configuration tree, and runs it. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/record.h"

typedef struct Policy Policy;
typedef struct TraceCache TraceCache;

typedef struct {
    ConfigNode *config; /* the scenario's tree, with the expanded policy and all defaults */
    Scenario scenario;
    Policy *policy;
    const char *policy_name; /* of the preset or policy file, or the stages joined by "+" */
    JobId traced_job; /* the job whose wait events simulation_run records; NONE after loading */
    Record record;
} Simulation;

/* Parses `config`, and reads the files that it refers to. Takes ownership of `config`. Call
 * simulation_clear even on failure. */
[[nodiscard]] bool simulation_load(Simulation *simulation, ConfigNode *config, Error *error);
/* Like simulation_load, but accepts a scenario with no jobs, which must not be run. */
[[nodiscard]] bool simulation_load_without_jobs(Simulation *simulation, ConfigNode *config,
                                                Error *error);
/* Like simulation_load, but reads trace files through `cache`, which must outlive `simulation`. */
[[nodiscard]] bool simulation_load_cached(Simulation *simulation, ConfigNode *config,
                                          TraceCache *cache, Error *error);
/* Replaces `simulation->record`, and adds the run's warnings and assumptions to the scenario. */
[[nodiscard]] bool simulation_run(Simulation *simulation, Error *error);
/* Runs the same scenario under the fifo policy into `record`. Jobs with no GPUs are excluded, and
 * are recorded as never started. */
[[nodiscard]] bool simulation_run_fifo(const Simulation *simulation, Record *record, Error *error);
void simulation_clear(Simulation *simulation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Simulation, simulation_clear)
