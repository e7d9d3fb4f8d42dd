/* The KAI scheduler's division of over-quota GPUs among sibling queues.
 *
 * Each queue first receives its deserved quota, up to its request. The surplus is then divided
 * among the unsatisfied queues in proportion to max(0, W + k (W - U)), where W is the queue's
 * normalised over-quota weight and U its normalised historical usage. GPUs in excess of a queue's
 * request are redistributed among the other queues. */
#pragma once

#include "sim/util/array.h"

typedef struct {
    int32_t queue; /* the caller's index; ties are resolved in favour of the lower index */
    int32_t priority;
    double requested_gpus; /* the GPUs of the queue's running and pending jobs, up to its limit */
    double over_quota_weight;
    double usage;      /* as a fraction of the cluster; read only while the queue is unsatisfied */
    double fair_share; /* input: the deserved GPUs; output: plus the assigned surplus */

    /* Working values, initially 0. */
    double effective_weight, remainder;
} QueueShare;

typedef ARRAY(QueueShare) QueueShares;

/* KAI's algorithm: higher priorities receive the surplus first, and each round assigns whole GPUs.
 * `shares` must be sorted by descending priority, and may be reordered. */
void surplus_divide_in_whole_gpus(QueueShares *shares, double surplus_gpus, double k_value);

/* Ignores priorities, assigns fractions of GPUs in each round, and then rounds the fair shares by
 * the largest-remainder method. `shares` must be sorted by `queue`. */
void surplus_divide_then_round(QueueShares *shares, double surplus_gpus, double k_value);
