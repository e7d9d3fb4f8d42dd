#include "policies/slurm/controller/backfill/start_time_cache.h"

constexpr int SLOT_COUNT = 64;

typedef struct {
    int64_t generation;
    SelectRequest request;
    Seconds duration;
    /* The map's reservation count when `failures` was last validated. */
    int32_t reservation_count;
    StartTimeCursorArray failures;
} StartTimeCacheSlot;

struct StartTimeCache {
    StartTimeCacheSlot slots[SLOT_COUNT]; /* direct-mapped by duration and GPUs */
};

StartTimeCache *start_time_cache_new()
{
    return g_new0(StartTimeCache, 1);
}

void start_time_cache_free(StartTimeCache *self)
{
    for (int slot_index = 0; slot_index < SLOT_COUNT; slot_index++)
        ARRAY_FREE(self->slots[slot_index].failures);
    g_free(self);
}

static bool are_requests_equivalent(SelectRequest left, SelectRequest right)
{
    const JobDetails *left_details = left.details, *right_details = right.details;
    return left.max_switches == right.max_switches &&
           left_details->avail_nodes == right_details->avail_nodes &&
           left_details->node_count == right_details->node_count &&
           left_details->eligible_bitmap == right_details->eligible_bitmap &&
           left_details->partition == right_details->partition &&
           left_details->reservation == right_details->reservation &&
           left_details->preempt_avail_nodes == right_details->preempt_avail_nodes &&
           (!left_details->preempt_avail_nodes || left.priority == right.priority);
}

/* Discards the failures that read the map at or after the beginning of a newer reservation. */
static void discard_stale_failures(StartTimeCacheSlot *slot, const NodeSpaceMap *map)
{
    Seconds first_changed_time = NEVER_SECONDS;
    for (int32_t i = slot->reservation_count; i < map->reservation_begin_times.count; i++)
        first_changed_time = MIN(first_changed_time, map->reservation_begin_times.data[i]);
    StartTimeCursorArray *failures = &slot->failures;
    while (failures->count &&
           failures->data[failures->count - 1].window.max_read_time >= first_changed_time)
        failures->count--;
}

StartTimeCursorArray *start_time_cache_get_failures(StartTimeCache *self, const NodeSpaceMap *map,
                                                    int64_t generation, SelectRequest request,
                                                    Seconds duration)
{
    uint64_t hash = (uint64_t)duration * 131 + (uint64_t)request.details->gpus;
    StartTimeCacheSlot *slot =
        &self->slots[(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SLOT_COUNT];
    if (slot->generation == generation && slot->duration == duration &&
        are_requests_equivalent(slot->request, request)) {
        discard_stale_failures(slot, map);
    } else {
        slot->generation = generation;
        slot->request = request;
        slot->duration = duration;
        slot->failures.count = 0;
    }
    slot->reservation_count = map->reservation_begin_times.count;
    return &slot->failures;
}
