/* Resolves a job's checkpoint settings from its own attributes and the scenario's defaults. */
#pragma once

#include "sim/model/scenario.h"

typedef struct {
    bool is_enabled;
    Millis interval;       /* work between periodic checkpoints; 0 disables periodic checkpoints */
    Millis stall_duration; /* the job's pause at each periodic checkpoint */
    double size_gb;        /* 0: the checkpoint uses no storage bandwidth */
    Millis write_duration, read_duration; /* the durations without contention for the storage */
    Millis restore_duration; /* the duration from the end of the read until work resumes */
} CheckpointParams;

CheckpointParams checkpoint_resolve_params(const Scenario *scenario, const Job *job,
                                           int32_t node_count);

/* Returns whether `job` writes a checkpoint on receiving a preemption notice. The result depends
 * only on the seed and the job, so it is the same under every policy. */
bool checkpoint_is_written_on_notice(const Scenario *scenario, JobId job);
