#include "sim/trace/formats/trace_format.h"

#include "sim/trace/formats/json_trace.h"
#include "sim/trace/formats/kueue_workloads.h"
#include "sim/trace/formats/pbs/pbs_log.h"
#include "sim/trace/formats/philly_log.h"
#include "sim/trace/formats/sacct/job_table.h"
#include "sim/trace/formats/sacct/sacct.h"

#define HEADERS(...) .headers = ((const char *const[COLUMN_COUNT]){__VA_ARGS__})

const TraceFormat TRACE_FORMATS[] = {
    {
        .name = "native",
        .headers = COLUMN_NAMES,
        .optional_columns =
            ~(COLUMN_BIT(COLUMN_SUBMIT) | COLUMN_BIT(COLUMN_DURATION) | COLUMN_BIT(COLUMN_GPUS)),
    },
    {
        .name = "slurmdbd",
        HEADERS([COLUMN_ID] = "id_job", [COLUMN_SUBMIT] = "time_submit",
                [COLUMN_ELIGIBLE] = "time_eligible", [COLUMN_START] = "time_start",
                [COLUMN_END] = "time_end", [COLUMN_TIME_LIMIT] = "timelimit",
                [COLUMN_GPUS] = "tres_alloc", [COLUMN_REQUESTED_GPUS] = "tres_req",
                [COLUMN_ACCOUNT] = "account", [COLUMN_USER] = "id_user",
                [COLUMN_PARTITION] = "partition"),
        .optional_columns = ~(COLUMN_BIT(COLUMN_SUBMIT) | COLUMN_BIT(COLUMN_START) |
                              COLUMN_BIT(COLUMN_END) | COLUMN_BIT(COLUMN_GPUS)),
        .read_rows = job_table_read_rows,
    },
    {
        .name = "swf",
        HEADERS([COLUMN_ID] = "1", [COLUMN_SUBMIT] = "2", [COLUMN_WAIT] = "3",
                [COLUMN_DURATION] = "4", [COLUMN_GPUS] = "5", [COLUMN_REQUESTED_GPUS] = "8",
                [COLUMN_TIME_LIMIT] = "9", [COLUMN_USER] = "12", [COLUMN_TEAM] = "13"),
        .field_count = 18,
        .assumption = "Each processor of the SWF log counts as a GPU.",
    },
    {
        .name = "philly-csv",
        HEADERS([COLUMN_SUBMIT] = "timestamp", [COLUMN_DURATION] = "duration",
                [COLUMN_GPUS] = "num_gpus", [COLUMN_TEAM] = "cluster"),
    },
    {.name = "kueue", .detect = kueue_workloads_detect, .read = kueue_workloads_read},
    {.name = "pbs", .detect = pbs_log_detect, .read = pbs_log_read},
    {.name = "sacct", .detect = sacct_detect, .read = sacct_read},
    {
        .name = "philly-json",
        .detect = philly_log_detect,
        .read = philly_log_read,
        .assumption =
            "A job's attempts are merged into one, with the GPU count of the last attempt.",
    },
    {.name = "json",
     .detect = json_trace_detect,
     .read = json_trace_read,
     .supports_remapping = true},
    {
        /* Two Helios columns differ from native columns of similar name: `queue` is the wait
         * time, and `node_num` is the number of nodes allocated, not requested. */
        .name = "helios",
        HEADERS([COLUMN_ID] = "job_id", [COLUMN_SUBMIT] = "submit_time",
                [COLUMN_DURATION] = "duration", [COLUMN_GPUS] = "gpu_num", [COLUMN_TEAM] = "vc",
                [COLUMN_USER] = "user", [COLUMN_CPUS] = "cpu_num", [COLUMN_START] = "start_time"),
        .optional_columns = COLUMN_BIT(COLUMN_ID) | COLUMN_BIT(COLUMN_USER) |
                            COLUMN_BIT(COLUMN_CPUS) | COLUMN_BIT(COLUMN_START),
    },
    {
        /* The `duration` column is not used, because for the Kalos cluster it includes the wait
         * time. */
        .name = "acme",
        HEADERS([COLUMN_ID] = "job_id", [COLUMN_SUBMIT] = "submit_time",
                [COLUMN_START] = "start_time", [COLUMN_END] = "end_time", [COLUMN_GPUS] = "gpu_num",
                [COLUMN_USER] = "user", [COLUMN_CPUS] = "cpu_num"),
    },
    {
        .name = "itp",
        HEADERS([COLUMN_ID] = "job_id", [COLUMN_SUBMIT] = "submission_time",
                [COLUMN_DURATION] = "duration", [COLUMN_GPUS] = "num_gpu"),
    },
    {
        .name = "alibaba-2023",
        HEADERS([COLUMN_ID] = "name", [COLUMN_SUBMIT] = "creation_time",
                [COLUMN_START] = "scheduled_time", [COLUMN_END] = "deletion_time",
                [COLUMN_GPUS] = "num_gpu"),
        .assumption = "A pod that shared a GPU is allocated a whole GPU.",
    },
    {
        .name = "alibaba-2025",
        HEADERS([COLUMN_ID] = "instance_sn", [COLUMN_SUBMIT] = "creation_time",
                [COLUMN_START] = "scheduled_time", [COLUMN_END] = "deletion_time",
                [COLUMN_GPUS] = "gpu_request", [COLUMN_TEAM] = "app_name",
                [COLUMN_CPUS] = "cpu_request", [COLUMN_MEMORY_GIB] = "memory_request"),
        .empty_cell_defaults = {[COLUMN_SUBMIT] = "0",
                                [COLUMN_START] = "0",
                                [COLUMN_END] = "2677541"},
        .assumption =
            "Instances that extend beyond either end of the trace are truncated to its 31 days.",
    },
    {
        .name = "alibaba-spot",
        HEADERS([COLUMN_ID] = "job_name", [COLUMN_SUBMIT] = "submit_time",
                [COLUMN_DURATION] = "duration", [COLUMN_GPUS_PER_POD] = "gpu_request",
                [COLUMN_PODS] = "worker_num", [COLUMN_TEAM] = "organization"),
        .assumption = "A job's gpu_request is per worker.",
    },
    {},
};
