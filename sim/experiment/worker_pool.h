/* Runs a batch of indexed tasks in forked worker processes. A worker has a copy-on-write snapshot
 * of the caller's memory, taken at some time during worker_pool_run. A worker's writes persist
 * across its tasks but are invisible to the caller. */
#pragma once

#include "sim/util/error.h"

#include <stdint.h>

constexpr int MAX_WORKERS = 512;

/* Valid only during the `collect_result` callback. */
typedef struct {
    int64_t task_index;
    const void *payload; /* aligned for any type; nullptr if `error` is set */
    size_t payload_size;
    const Error *error; /* nullptr if the task succeeded */
    bool has_crashed;   /* the worker process exited, and `error` describes the cause */
} TaskResult;

typedef struct TaskBatch TaskBatch;
struct TaskBatch {
    /* Tasks start in index order. `collect_result` may lower `task_count`: tasks at or above the
     * new count are abandoned and all tasks below it still finish, so the lowest index that
     * satisfies a condition does not depend on `worker_count`. */
    int64_t task_count;
    int worker_count; /* 0: one per available core */
    void *context;
    /* Called in a worker. Appends the task's output to `payload`, or sets `error`. */
    bool (*run_task)(void *context, int64_t task_index, GByteArray *payload, Error *error);
    /* Called in the parent once per task, in completion order. Returning false aborts the batch. */
    bool (*collect_result)(TaskBatch *batch, const TaskResult *result, Error *error);
};

/* Fails if `collect_result` fails or a worker cannot be spawned; task failures are passed to
 * `collect_result`. No worker outlives this call or the parent process. */
[[nodiscard]] bool worker_pool_run(TaskBatch *batch, Error *error);

/* The number of cores in this process's affinity mask, at most MAX_WORKERS. */
int count_available_cores();
