#include "policies/slurm/controller/state/end_time_index.h"

#include "sim/util/deque.h"

constexpr int COUNT_CACHE_BITS = 7;

/* A result of end_time_index_count_ended_jobs, valid while the index has this `version`. */
typedef struct {
    Seconds time;
    int64_t version;
    int32_t ended_count;
} EndTimeCacheEntry;

struct EndTimeIndex {
    const RunningJobTable *running_jobs;
    bool disable_optimizations;
    DEQUE(EndTimeEntry) entries; /* most jobs are short, so most changes are near the front */
    int64_t version;
    EndTimeCacheEntry count_cache[1 << COUNT_CACHE_BITS]; /* direct-mapped by time */
};

EndTimeIndex *end_time_index_new(const RunningJobTable *running_jobs, bool disable_optimizations)
{
    EndTimeIndex *self = g_new0(EndTimeIndex, 1);
    self->running_jobs = running_jobs;
    self->disable_optimizations = disable_optimizations;
    return self;
}

void end_time_index_free(EndTimeIndex *self)
{
    DEQUE_FREE(self->entries);
    g_free(self);
}

static int32_t count_entries_before(const EndTimeIndex *self, EndKey key)
{
    return LOWER_BOUND(i, 0, self->entries.count, self->entries.data[i].key < key);
}

void end_time_index_add(EndTimeIndex *self, const RunningJobRec *running_job)
{
    EndTimeEntry entry = {running_job->end_key, running_job->nodes.data[0].node,
                          running_job->nodes.count};
    int32_t index = count_entries_before(self, entry.key);
    DEQUE_INSERT(self->entries, index, entry);
    self->version++;
}

void end_time_index_remove(EndTimeIndex *self, const RunningJobRec *running_job)
{
    int32_t index = count_entries_before(self, running_job->end_key);
    DEQUE_REMOVE(self->entries, index);
    self->version++;
}

const EndTimeEntry *end_time_index_get_begin(const EndTimeIndex *self)
{
    return self->entries.data;
}

const EndTimeEntry *end_time_index_get_end(const EndTimeIndex *self)
{
    return self->entries.data ? self->entries.data + self->entries.count : nullptr;
}

int32_t end_time_index_count_ended_jobs(EndTimeIndex *self, Seconds time)
{
    uint64_t hash = (uint64_t)time * UINT64_C(0x9e3779b97f4a7c15);
    EndTimeCacheEntry *cache_entry = &self->count_cache[hash >> (64 - COUNT_CACHE_BITS)];
    if (cache_entry->time != time || cache_entry->version != self->version ||
        self->disable_optimizations)
        *cache_entry = (EndTimeCacheEntry){time, self->version,
                                           count_entries_before(self, end_key_make(time + 1, 0))};
    return cache_entry->ended_count;
}

const RunningJobRec *end_time_index_get_job(const EndTimeIndex *self, const EndTimeEntry *entry)
{
    return running_job_table_get(self->running_jobs, end_key_get_job(entry->key));
}

int32_t end_time_index_get_node(const EndTimeIndex *self, const EndTimeEntry *entry,
                                int32_t node_index)
{
    return node_index ? end_time_index_get_job(self, entry)->nodes.data[node_index].node
                      : entry->first_node;
}
