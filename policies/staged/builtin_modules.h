/* The built-in modules. Each module is defined in the directory of its stage. */
#pragma once

#include "policies/staged/stages.h"

extern const AdmissionStage ADMIT_ALL, ADMIT_STATIC_QUOTA, ADMIT_COHORT;
extern const OrderStage ORDER_FIFO, ORDER_PRIORITY, ORDER_SJF, ORDER_FAIR_SHARE, ORDER_FAIR_TREE,
    ORDER_TIME_BUDGET, ORDER_TIME_AWARE;
extern const BackfillStage BACKFILL_NONE, BACKFILL_GREEDY, BACKFILL_EASY, BACKFILL_CONSERVATIVE;
extern const PreemptionStage PREEMPT_NONE, PREEMPT_REQUEUE, PREEMPT_CHECKPOINT, PREEMPT_CANCEL;
extern const PlacementStage PLACE_PACK, PLACE_SPREAD, PLACE_TOPOLOGY;
