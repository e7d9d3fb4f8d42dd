#include "sim/analysis/promises/checker.h"

#include "sim/analysis/promises/kinds/beats_owning.h"
#include "sim/analysis/promises/kinds/budget.h"
#include "sim/analysis/promises/kinds/ceiling.h"
#include "sim/analysis/promises/kinds/delivered.h"
#include "sim/analysis/promises/kinds/evictions.h"
#include "sim/analysis/promises/kinds/floor.h"
#include "sim/analysis/promises/kinds/metric.h"
#include "sim/analysis/promises/kinds/notice.h"
#include "sim/analysis/promises/kinds/overtaken.h"
#include "sim/analysis/promises/kinds/resume.h"
#include "sim/analysis/promises/kinds/served.h"
#include "sim/analysis/promises/kinds/wait.h"

typedef void PromiseChecker(PromiseCheck *check);

static PromiseChecker *const CHECKERS[PROMISE_KIND_COUNT] = {
    [PROMISE_FLOOR] = check_floor_promise,
    [PROMISE_SERVED] = check_served_promise,
    [PROMISE_CEILING] = check_ceiling_promise,
    [PROMISE_WAIT] = check_wait_promise,
    [PROMISE_OVERTAKEN] = check_overtaken_promise,
    [PROMISE_NOTICE] = check_notice_promise,
    [PROMISE_RESUME] = check_resume_promise,
    [PROMISE_EVICTIONS] = check_evictions_promise,
    [PROMISE_DELIVERED] = check_delivered_promise,
    [PROMISE_BUDGET] = check_budget_promise,
    [PROMISE_BEATS_OWNING] = check_beats_owning_promise,
    [PROMISE_METRIC] = check_metric_promise,
};

static void check_promise(const CheckInput *input, RecordIndex *record_index,
                          const Promise *promise, PromiseResult *result)
{
    *result = (PromiseResult){.worst_value = NAN,
                              .witness = witness_from_team(NONE, (Interval){UNSET, UNSET})};
    JobFilter filter = job_filter_from_promise(promise);
    PromiseCheck check = {.input = input,
                          .scenario = input->scenario,
                          .record_index = record_index,
                          .promise = promise,
                          .filter = filter,
                          .jobs = record_index_select_jobs(record_index, filter),
                          .result = result};
    CHECKERS[promise->kind](&check);
    ARRAY_FREE(check.jobs);
}

bool check_promises(const CheckInput *input, PromiseResults *results, Error *error)
{
    const Promises *promises = &input->scenario->promises;
    results->count = 0;
    if (promises->count == 0)
        return true;
    if (!ARRAY_TRY_RESERVE(*results, promises->count))
        return set_out_of_memory_error(error);
    g_auto(RecordIndex) record_index;
    record_index_init(&record_index, input->scenario, input->record);
    for (int32_t i = 0; i < promises->count && record_index.error.kind == ERROR_NONE; i++)
        check_promise(input, &record_index, &promises->data[i], &results->data[results->count++]);
    if (record_index.error.kind != ERROR_NONE)
        *error = record_index.error;
    return record_index.error.kind == ERROR_NONE;
}
