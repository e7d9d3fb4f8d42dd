/* Executes the runs of a sweep on a worker pool, and resumes an interrupted sweep. */
#pragma once

#include "sim/experiment/sweep/sweep.h"

/* The contents of a journal from earlier invocations. */
typedef struct {
    int64_t resumed_run_count;
    int64_t stale_run_count; /* runs of a different sweep, input, shard or records directory */
    bool has_other_build;    /* a different executable has also used the journal for this sweep */
} ResumeStatus;

/* Opens or creates the journal at `journal_path`. A shard also imports the successful runs of an
 * existing part file at `output_path`. Returns nullptr on error. */
[[nodiscard]] Journal *sweep_open_journal(const Sweep *sweep, const SweepOptions *options,
                                          const char *journal_path, const char *output_path,
                                          ResumeStatus *status, Error *error);

/* Executes the runs that `journal` lacks, and adds their rows to `journal`. A run that fails or
 * crashes is stored as a row with that status, and is not an error. */
[[nodiscard]] bool sweep_run(const Sweep *sweep, const SweepOptions *options, Journal *journal,
                             Error *error);
