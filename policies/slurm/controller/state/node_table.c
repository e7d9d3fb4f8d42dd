#include "policies/slurm/controller/state/node_table.h"

static void init_partition(SlurmNodeTable *self, const SlurmConfig *config, int32_t index)
{
    const IndexArray *nodes = &config->partitions.data[index].nodes;
    PartitionRecord *partition = &self->partitions[index];
    partition->node_bitmap = bitstring_new_from_indices(self->node_count, nodes);
    FOR_EACH (node, *nodes) {
        const SlurmNode *node_config = &config->nodes.data[*node];
        int32_t gpus = self->records[*node].capacity.gpus;
        ARRAY_PUSH(self->records[*node].partitions, index);
        partition->total_tres[TRES_CPU] += node_config->cpus;
        partition->total_tres[TRES_MEM] += node_config->real_memory_mib;
        partition->total_tres[TRES_NODE]++;
        partition->total_tres[TRES_GPU] += gpus;
        if (node_config->gpu_type != NONE)
            partition->total_tres[TRES_TYPED + node_config->gpu_type] += gpus;
    }
    partition->idle_gpus = partition->total_tres[TRES_GPU];
}

SlurmNodeTable *slurm_node_table_new(const SlurmConfig *config, const Cluster *cluster,
                                     EndTimeIndex *end_times)
{
    SlurmNodeTable *self = g_new(SlurmNodeTable, 1);
    *self = (SlurmNodeTable){.node_count = config->nodes.count,
                             .partition_count = config->partitions.count,
                             .records = g_new0(SlurmNodeRecord, config->nodes.count),
                             .partitions = g_new0(PartitionRecord, config->partitions.count),
                             .up_bitmap = bitstring_new(config->nodes.count),
                             .end_times = config->backfill.is_enabled ? end_times : nullptr};
    for (int32_t node = 0; node < self->node_count; node++) {
        const SlurmNode *node_config = &config->nodes.data[node];
        self->records[node].capacity = self->records[node].idle_resources =
            (NodeResources){cluster_get_node_size(cluster, node).gpus, node_config->cpus,
                            (int32_t)MIN(node_config->real_memory_mib, UNLIMITED)};
        bitstring_set_bit(self->up_bitmap, node);
    }
    for (int32_t partition = 0; partition < self->partition_count; partition++)
        init_partition(self, config, partition);
    return self;
}

void slurm_node_table_free(SlurmNodeTable *self)
{
    for (int32_t node = 0; node < self->node_count; node++) {
        ARRAY_FREE(self->records[node].jobs);
        ARRAY_FREE(self->records[node].partitions);
    }
    for (int32_t partition = 0; partition < self->partition_count; partition++)
        g_free(self->partitions[partition].node_bitmap);
    g_free(self->partitions);
    g_free(self->records);
    g_free(self->up_bitmap);
    g_free(self);
}

static void add_partition_idle_gpus(SlurmNodeTable *self, int32_t node, int32_t gpus)
{
    FOR_EACH (partition, self->records[node].partitions)
        self->partitions[*partition].idle_gpus += gpus;
}

void slurm_node_table_set_node_up(SlurmNodeTable *self, int32_t node, bool is_up)
{
    bitstring_assign_bit(self->up_bitmap, node, is_up);
    add_partition_idle_gpus(self, node, (is_up ? 1 : -1) * self->records[node].idle_resources.gpus);
}

void slurm_node_table_log_change(SlurmNodeTable *self, const RunningJobRec *running_job)
{
    FOR_EACH (job_node, running_job->nodes)
        self->change_log[(uint64_t)self->change_count++ % NODE_CHANGE_LOG_SIZE] = job_node->node;
}

static void add_idle_resources(SlurmNodeTable *self, const RunningJobRec *running_job, int32_t sign)
{
    FOR_EACH (job_node, running_job->nodes) {
        SlurmNodeRecord *record = &self->records[job_node->node];
        record->idle_resources =
            node_resources_add(record->idle_resources, job_node->resources, sign);
        if (bitstring_test_bit(self->up_bitmap, job_node->node))
            add_partition_idle_gpus(self, job_node->node, sign * job_node->resources.gpus);
    }
    slurm_node_table_log_change(self, running_job);
}

static int32_t count_jobs_before(const SlurmNodeRecord *record, EndKey end_key)
{
    int32_t job_count = 0;
    while (job_count < record->jobs.count && record->jobs.data[job_count].end_key < end_key)
        job_count++;
    return job_count;
}

void slurm_node_table_allocate(SlurmNodeTable *self, const RunningJobRec *running_job)
{
    FOR_EACH (job_node, running_job->nodes) {
        SlurmNodeRecord *record = &self->records[job_node->node];
        int32_t index = count_jobs_before(record, running_job->end_key);
        ARRAY_INSERT(record->jobs, index,
                     ((NodeJob){running_job->end_key, job_node->resources, running_job}));
    }
    add_idle_resources(self, running_job, -1);
    if (self->end_times)
        end_time_index_add(self->end_times, running_job);
}

void slurm_node_table_deallocate(SlurmNodeTable *self, const RunningJobRec *running_job)
{
    FOR_EACH (job_node, running_job->nodes) {
        SlurmNodeRecord *record = &self->records[job_node->node];
        int32_t index = count_jobs_before(record, running_job->end_key);
        ARRAY_REMOVE(record->jobs, index);
    }
    add_idle_resources(self, running_job, 1);
    if (self->end_times)
        end_time_index_remove(self->end_times, running_job);
}
