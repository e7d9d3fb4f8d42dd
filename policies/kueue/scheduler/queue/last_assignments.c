#include "policies/kueue/scheduler/queue/last_assignments.h"

#include "policies/kueue/scheduler/state_hash.h"

const LastAssignment *last_assignments_find(const LastAssignments *assignments, JobId job)
{
    FOR_EACH (assignment, *assignments)
        if (assignment->job == job)
            return assignment;
    return nullptr;
}

bool last_assignments_store(LastAssignments *assignments, LastAssignment assignment)
{
    const LastAssignment *previous_assignment = last_assignments_find(assignments, assignment.job);
    bool has_changed = !previous_assignment || memcmp(&previous_assignment->scan, &assignment.scan,
                                                      sizeof assignment.scan) != 0;
    last_assignments_remove(assignments, assignment.job);
    ARRAY_PUSH(*assignments, assignment);
    return has_changed;
}

bool last_assignments_remove(LastAssignments *assignments, JobId job)
{
    const LastAssignment *assignment = last_assignments_find(assignments, job);
    if (assignment)
        ARRAY_SWAP_REMOVE(*assignments, assignment - assignments->data);
    return assignment != nullptr;
}

void last_assignments_remove_outdated(LastAssignments *assignments, int64_t cycle_index,
                                      int64_t generation)
{
    for (int32_t i = assignments->count - 1; i >= 0; i--)
        if (cycle_index - assignments->data[i].cycle_index > 1 &&
            assignments->data[i].generation != generation)
            ARRAY_SWAP_REMOVE(*assignments, i);
}

uint64_t last_assignments_hash_state(const LastAssignments *assignments)
{
    uint64_t hash_sum = 0;
    FOR_EACH (assignment, *assignments) {
        uint64_t hash = state_hash_mix(STATE_HASH_SEED, assignment->job);
        for (int group_index = 0; group_index < KUEUE_RESOURCE_COUNT; group_index++)
            hash = state_hash_mix(hash, assignment->scan.next_flavor_indices[group_index]);
        hash_sum += hash;
    }
    return hash_sum;
}
