#include "policies/slurm/controller/queue/ranked_job_heap.h"

static inline void store_job(RankedJobHeap *heap, int32_t index, RankedJob job, bool updates_lists)
{
    heap->data[index] = job;
    if (updates_lists)
        job.list->heap_index = index;
}

void ranked_job_heap_sift_up(RankedJobHeap *heap, int32_t index, RankedJob job, bool updates_lists)
{
    for (; index > 0 && ranked_job_precedes(&job, &heap->data[(index - 1) / 2]);
         index = (index - 1) / 2)
        store_job(heap, index, heap->data[(index - 1) / 2], updates_lists);
    store_job(heap, index, job, updates_lists);
}

void ranked_job_heap_sift_down(RankedJobHeap *heap, int32_t index, RankedJob job,
                               bool updates_lists)
{
    for (int32_t child_index; (child_index = 2 * index + 1) < heap->count; index = child_index) {
        child_index += child_index + 1 < heap->count &&
                       ranked_job_precedes(&heap->data[child_index + 1], &heap->data[child_index]);
        if (!ranked_job_precedes(&heap->data[child_index], &job))
            break;
        store_job(heap, index, heap->data[child_index], updates_lists);
    }
    store_job(heap, index, job, updates_lists);
}
