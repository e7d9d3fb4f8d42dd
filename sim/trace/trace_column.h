/* The columns that describe a job in a trace, independent of the file format. */
#pragma once

#include <stdint.h>

typedef enum {
    COLUMN_ID,
    COLUMN_SUBMIT,
    COLUMN_DURATION,
    COLUMN_GPUS,
    COLUMN_TEAM,
    COLUMN_USER,
    COLUMN_CLASS,
    COLUMN_PRIORITY,
    COLUMN_TIME_LIMIT,
    COLUMN_ELIGIBLE,
    COLUMN_START,
    /* Stored in JobAttributes. */
    COLUMN_NODES,
    COLUMN_PODS,
    COLUMN_MIN_GPUS,
    COLUMN_CPUS,
    COLUMN_MEMORY_GIB,
    COLUMN_GPU_TYPE,
    COLUMN_QUEUE,
    COLUMN_ACCOUNT,
    COLUMN_PARTITION,
    COLUMN_QOS,
    COLUMN_CHECKPOINT_INTERVAL,
    COLUMN_CHECKPOINT_WRITE,
    COLUMN_CHECKPOINT_RESTORE,
    COLUMN_CHECKPOINT_GB_PER_GPU,
    COLUMN_GRACE,
    COLUMN_COMMUNICATION,
    COLUMN_LOCALITY,
    COLUMN_LOCALITY_WAIT,
    COLUMN_PROTECTED,
    COLUMN_IDLE,
    COLUMN_TRUE_TEAM,
    COLUMN_CANCEL_AFTER,
    COLUMN_RESTART_AFTER,
    COLUMN_EARLIER_RUN,
    /* Stored in JobOptions. */
    COLUMN_TOPOLOGY,
    COLUMN_ARRAY,
    COLUMN_ARRAY_LIMIT,
    COLUMN_DEPENDENCY,
    COLUMN_RESERVATION,
    COLUMN_CONSTRAINT,
    COLUMN_NICE,
    COLUMN_SWITCHES,
    COLUMN_EXCLUSIVE,
    COLUMN_REQUEUE,
    COLUMN_FAILS,
    COLUMN_EXITS_ON_NOTICE,
    /* Not in the native format: other formats derive native columns from these. */
    COLUMN_END,            /* duration = end - start */
    COLUMN_WAIT,           /* start = submit + wait */
    COLUMN_GPUS_PER_POD,   /* gpus = gpus_per_pod * pods */
    COLUMN_REQUESTED_GPUS, /* used if `gpus` is empty or 0 */
    COLUMN_COUNT,
} TraceColumn;

constexpr TraceColumn FIRST_ATTRIBUTE_COLUMN = COLUMN_NODES;
constexpr TraceColumn FIRST_OPTION_COLUMN = COLUMN_TOPOLOGY;
constexpr int NATIVE_COLUMN_COUNT = COLUMN_END;

typedef uint64_t ColumnSet;
static_assert(COLUMN_COUNT <= 64);
#define COLUMN_BIT(column) (UINT64_C(1) << (column))

/* Indexed by TraceColumn, and nullptr-terminated. */
extern const char *const COLUMN_NAMES[];

/* The names used for a job that does not specify them. */
#define DEFAULT_TEAM_NAME "default"
#define DEFAULT_USER_NAME "unknown"
#define DEFAULT_CLASS_NAME "batch"
