/* A loaded sweep: its design, its provenance and its cached input files. */
#pragma once

#include "sim/experiment/evaluator.h"
#include "sim/experiment/sweep/run_planner.h"
#include "sim/util/file.h"

/* Stored in the root attributes of a result file. */
typedef struct {
    char *name;
    char *sweep_yaml;
    char *scenario_yaml; /* of the first point, including defaults */
    char *input_checksums;
    char *fingerprint; /* a hash of `sweep_yaml` and the input checksums */
    uint64_t first_seed;
} SweepProvenance;

typedef struct {
    SweepDesign design;
    SweepProvenance provenance;
    TraceCache *trace_cache;
    AccessLimit access_limit; /* from the input files, for all files that the sweep writes */
    ARRAY(Warning) warnings;  /* at most one per code and location */
    int64_t run_memory_bytes; /* estimated peak of a worker; set by sweep_validate */
} Sweep;

/* Execution options, which do not affect a run's metrics. */
typedef struct {
    int worker_count; /* 0: one per available core */
    Shard shard;
    bool is_part_output; /* the output is a part file for `sweep merge`, not a full result */
    const char *records_directory; /* receives a result file per run; or nullptr */
    /* Called with a `completed_count` of 0 when a stage begins, and then after each task. */
    void (*report_progress)(void *context, const char *stage, int64_t completed_count,
                            int64_t total_count);
    void *progress_context;
} SweepOptions;

/* Takes ownership of `config`, as design_parse does, and reads every file that it references. Clear
 * `sweep` whether or not this succeeds. */
[[nodiscard]] bool sweep_load(Sweep *sweep, ConfigNode *config, const char *name, Error *error);
void sweep_clear(Sweep *sweep);

/* Loads the scenario of `run_index` without running it. */
[[nodiscard]] bool sweep_load_run(const Sweep *sweep, int64_t run_index, Evaluation *evaluation,
                                  Error *error);
/* Loads the first run of `point_index`, and checks that the sweep can use its scenario. A load
 * error is annotated with the point's label. */
[[nodiscard]] bool sweep_validate_point(const Sweep *sweep, int64_t point_index,
                                        Evaluation *evaluation, Error *error);
/* Loads and runs `run_index`, and computes its metrics and promise results. */
[[nodiscard]] bool sweep_evaluate_run(const Sweep *sweep, int64_t run_index, Evaluation *evaluation,
                                      Error *error);

int64_t sweep_get_seed(const Sweep *sweep, int64_t run_index);
