/* Caches the start times at which jobs failed to fit. A short job tests every gap in the plan, and
 * equivalent jobs fail in the same gaps. A job therefore resumes from the last failure of an
 * equivalent job that no later reservation has invalidated. */
#pragma once

#include "policies/slurm/controller/backfill/node_space.h"
#include "policies/slurm/controller/select/node_selector.h"

/* The state of the search after a start time has failed. */
typedef struct {
    NodeSpaceWindow window;
    Seconds next_start_time;
} StartTimeCursor;

typedef ARRAY(StartTimeCursor) StartTimeCursorArray;

typedef struct StartTimeCache StartTimeCache;

StartTimeCache *start_time_cache_new();
void start_time_cache_free(StartTimeCache *self);

/* Returns the failures that are still valid for a job, in order, to which the caller appends new
 * failures. `generation` must change whenever `map` is reset, or a job starts or ends. */
StartTimeCursorArray *start_time_cache_get_failures(StartTimeCache *self, const NodeSpaceMap *map,
                                                    int64_t generation, SelectRequest request,
                                                    Seconds duration);
