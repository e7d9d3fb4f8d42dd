/* The state of every node and partition. Other components read the fields directly, and change them
 * only through the slurm_node_table functions. */
#pragma once

#include "policies/slurm/controller/state/end_time_index.h"

/* A running job's allocation on one node. */
typedef struct {
    EndKey end_key;
    NodeResources resources;
    const RunningJobRec *running_job;
} NodeJob;

typedef struct {
    NodeResources capacity, idle_resources;
    ARRAY(NodeJob) jobs; /* ascending by end_key */
    IndexArray partitions;
} SlurmNodeRecord;

typedef struct {
    Bitstring *node_bitmap;
    int64_t total_tres[MAX_TRES];
    int64_t idle_gpus; /* on nodes that are up */
} PartitionRecord;

constexpr int NODE_CHANGE_LOG_SIZE = 256;

typedef struct {
    int32_t node_count, partition_count;
    SlurmNodeRecord *records;
    PartitionRecord *partitions;
    Bitstring *up_bitmap;
    EndTimeIndex *end_times; /* nullptr unless backfill is enabled */
    /* A ring buffer of the nodes whose jobs have changed, from which caches update themselves. */
    int64_t change_count;
    int32_t change_log[NODE_CHANGE_LOG_SIZE];
} SlurmNodeTable;

/* If backfill is enabled, the table updates `end_times`. The caller retains ownership of
 * `end_times`. */
SlurmNodeTable *slurm_node_table_new(const SlurmConfig *config, const Cluster *cluster,
                                     EndTimeIndex *end_times);
void slurm_node_table_free(SlurmNodeTable *self);

void slurm_node_table_set_node_up(SlurmNodeTable *self, int32_t node, bool is_up);
/* The job's `nodes` and `end_key` must not change between allocation and deallocation. */
void slurm_node_table_allocate(SlurmNodeTable *self, const RunningJobRec *running_job);
void slurm_node_table_deallocate(SlurmNodeTable *self, const RunningJobRec *running_job);
/* Adds the job's nodes to the change log, for example because it has become preemptable. */
void slurm_node_table_log_change(SlurmNodeTable *self, const RunningJobRec *running_job);

/* Returns whether the log still holds every change starting at `first_change_index`. Returns false
 * if `first_change_index` is NONE. */
static inline bool slurm_node_table_has_logged_changes(const SlurmNodeTable *self,
                                                       int64_t first_change_index)
{
    return first_change_index != NONE &&
           self->change_count - first_change_index <= NODE_CHANGE_LOG_SIZE;
}

static inline int32_t slurm_node_table_get_changed_node(const SlurmNodeTable *self,
                                                        int64_t change_index)
{
    return self->change_log[(uint64_t)change_index % NODE_CHANGE_LOG_SIZE];
}
