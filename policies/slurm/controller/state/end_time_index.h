/* The running jobs in order of expected end time, for backfill. */
#pragma once

#include "policies/slurm/controller/state/running_job_table.h"

/* `first_node` is copied from the running job, because most jobs have a single node. */
typedef struct {
    EndKey key;
    int32_t first_node, node_count;
} EndTimeEntry;

typedef struct EndTimeIndex EndTimeIndex;

EndTimeIndex *end_time_index_new(const RunningJobTable *running_jobs, bool disable_optimizations);
void end_time_index_free(EndTimeIndex *self);

void end_time_index_add(EndTimeIndex *self, const RunningJobRec *running_job);
void end_time_index_remove(EndTimeIndex *self, const RunningJobRec *running_job);

/* The begin and end pointers delimit the entries, ascending by key, until the index changes. */
const EndTimeEntry *end_time_index_get_begin(const EndTimeIndex *self);
const EndTimeEntry *end_time_index_get_end(const EndTimeIndex *self);
/* Returns the number of jobs that are expected to end by `time`. */
int32_t end_time_index_count_ended_jobs(EndTimeIndex *self, Seconds time);

/* Both functions require that no job is completing. `node_index` must be below `entry->node_count`.
 */
const RunningJobRec *end_time_index_get_job(const EndTimeIndex *self, const EndTimeEntry *entry);
int32_t end_time_index_get_node(const EndTimeIndex *self, const EndTimeEntry *entry,
                                int32_t node_index);
