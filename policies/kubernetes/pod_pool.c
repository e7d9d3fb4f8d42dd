#include "policies/kubernetes/pod_pool.h"

void pod_pool_clear(PodPool *pool)
{
    FOR_EACH (pod, pool->pods)
        g_free(*pod);
    ARRAY_FREE(pool->pods);
    ARRAY_FREE(pool->free_list);
}

Pod *pod_pool_allocate(PodPool *pool)
{
    if (pool->free_list.count)
        return pool->free_list.data[--pool->free_list.count];
    Pod *pod = g_try_new(Pod, 1);
    /* The reservation ensures that pod_pool_release cannot run out of memory. */
    if (pod && ARRAY_TRY_RESERVE(pool->free_list, pool->pods.count + 1) &&
        ARRAY_TRY_PUSH(pool->pods, pod)) {
        pod->id = pool->pods.count - 1;
        return pod;
    }
    g_free(pod);
    return nullptr;
}

void pod_pool_release(PodPool *pool, Pod *pod)
{
    ARRAY_PUSH(pool->free_list, pod);
}
