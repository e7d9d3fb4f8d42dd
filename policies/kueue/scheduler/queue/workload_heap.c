#include "policies/kueue/scheduler/queue/workload_heap.h"

static bool insert_job(IndexArray *jobs, JobId job)
{
    if (!ARRAY_TRY_RESERVE(*jobs, jobs->count + 1))
        return false;
    int32_t heap_index = jobs->count++;
    for (; heap_index > 0 && jobs->data[(heap_index - 1) / 2] > job;
         heap_index = (heap_index - 1) / 2)
        jobs->data[heap_index] = jobs->data[(heap_index - 1) / 2];
    jobs->data[heap_index] = job;
    return true;
}

static void remove_top_job(IndexArray *jobs)
{
    JobId last_job = jobs->data[--jobs->count];
    int32_t heap_index = 0;
    for (int32_t child_index = 1; child_index < jobs->count; child_index = 2 * heap_index + 1) {
        child_index +=
            child_index + 1 < jobs->count && jobs->data[child_index + 1] < jobs->data[child_index];
        if (jobs->data[child_index] > last_job)
            break;
        jobs->data[heap_index] = jobs->data[child_index];
        heap_index = child_index;
    }
    jobs->data[heap_index] = last_job;
}

bool workload_heap_push(WorkloadHeap *heap, JobHeapState *job_states, JobId job)
{
    if (!job_states[job].is_stored && !insert_job(&heap->jobs, job))
        return false;
    job_states[job] = (JobHeapState){.is_pending = true, .is_stored = true};
    heap->job_count++;
    heap->first_job = heap->jobs.data[0];
    return true;
}

void workload_heap_remove(WorkloadHeap *heap, JobHeapState *job_states, JobId job)
{
    job_states[job].is_pending = false;
    heap->job_count--;
    while (heap->jobs.count && !job_states[heap->jobs.data[0]].is_pending) {
        job_states[heap->jobs.data[0]].is_stored = false;
        remove_top_job(&heap->jobs);
    }
    if (heap->job_count)
        heap->first_job = heap->jobs.data[0];
}
