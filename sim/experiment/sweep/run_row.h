/* The data that a sweep stores for one run, and its serialized form. Journals and part files
 * contain serialized rows, so the format must remain compatible between releases. */
#pragma once

#include "sim/model/results.h"

/* The values are stored in result files. */
typedef enum : uint8_t { RUN_OK, RUN_FAILED, RUN_CRASHED, RUN_STATUS_COUNT } RunStatus;

extern const char *const RUN_STATUS_NAMES[RUN_STATUS_COUNT];

/* The result of one promise in one run. */
typedef struct {
    PromiseKind kind;
    Verdict verdict;
    double worst, bound, closeness;
    char *subject, *units, *sentence;
} PromiseRow;

typedef struct {
    RunStatus status;
    char *error_message; /* empty if `status` is RUN_OK */
    /* Only `stop_reason`, `metrics`, `teams` and `assumptions` are set. A failed run's metrics are
     * NaN. */
    Summary summary;
    ARRAY(PromiseRow) promises;
} RunRow;

/* run_row_serialize and run_row_serialize_failure append a serialized row to `bytes`. */
void run_row_serialize(const Summary *summary, const Promises *promises,
                       const PromiseResults *promise_results, GByteArray *bytes);
void run_row_serialize_failure(RunStatus status, const char *message, GByteArray *bytes);

/* Returns false if `bytes` is not a valid row. Clear `row` in either case. */
[[nodiscard]] bool run_row_deserialize(const void *bytes, size_t size, RunRow *row);
void run_row_clear(RunRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunRow, run_row_clear)

int32_t run_row_count_verdicts(const RunRow *row, Verdict verdict);
