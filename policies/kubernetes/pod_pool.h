/* Allocates pods with consecutive ids, and reuses released pods. */
#pragma once

#include "policies/kubernetes/kube_job.h"

/* Zero-initialised memory is an empty pool. */
typedef struct {
    Pods pods; /* by id, including the pods in `free_list` */
    Pods free_list;
    uint32_t next_sequence_number; /* see Pod.sequence_number */
} PodPool;

void pod_pool_clear(PodPool *pool);

/* Returns a pod of which only `id` is initialised, or nullptr if out of memory. */
[[nodiscard]] Pod *pod_pool_allocate(PodPool *pool);
void pod_pool_release(PodPool *pool, Pod *pod);
