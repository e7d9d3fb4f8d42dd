/* The arguments of the checkers in kinds/. */
#pragma once

#include "sim/analysis/promises/check_input.h"
#include "sim/analysis/promises/promise_result.h"
#include "sim/analysis/promises/witness.h"

/* A checker reports errors in `record_index->error`. */
typedef struct {
    const CheckInput *input;
    const Scenario *scenario;
    RecordIndex *record_index;
    const Promise *promise;
    JobFilter filter; /* of `promise` */
    IndexArray jobs;  /* the covered jobs, which are those that match `filter` */
    /* Initially VERDICT_NOT_EXERCISED, with no witness. The checker must set the bound and the
     * sentence. */
    PromiseResult *result;
} PromiseCheck;
