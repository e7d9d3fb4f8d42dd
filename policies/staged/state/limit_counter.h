/* A limit on the total GPUs of a set of jobs: a quota, a ceiling, or the size of the cluster when
 * some accounts (teams or job classes) have GPUs reserved for them. */
#pragma once

#include "policies/staged/state/allocation_index.h"
#include "sim/model/record.h"

/* Headroom under the limit that a blocked job needs from `start_time` on. */
typedef struct {
    int64_t round; /* the scheduling round in which the reservation is valid */
    Millis start_time;
    int64_t spare_gpus; /* available to other jobs that are still running at `start_time` */
} QuotaReservation;

/* A counter has one reservation for the first job that is blocked by nodes, and one for the first
 * job that is blocked by the counter itself. */
typedef enum {
    RESERVATION_FOR_NODES,
    RESERVATION_FOR_LIMIT,
    RESERVATION_KIND_COUNT
} QuotaReservationKind;

typedef struct {
    int64_t limit;
    int64_t used_gpus;
    WaitReason reason;     /* of the jobs that the counter rejects */
    bool is_boolean;       /* `limit` is either 0 or UNLIMITED */
    bool is_shared;        /* it counts the jobs of more than one team */
    bool is_partial;       /* it counts only one user or job class of a team */
    bool is_reclaimable;   /* preemption can lower `used_gpus` */
    bool is_lending_limit; /* it reserves quota that is not lent, which a floor can override */

    /* The arrays are indexed by account, and are nullptr for a counter without reserves. An account
     * uses the greater of its reserve and its GPUs, which include what its children use. */
    int32_t *reserves;
    int64_t *account_gpus;
    int64_t *account_gpus_when_idle; /* the value of `account_gpus` if no job were running */
    const Team *teams;               /* the accounts; nullptr if they are the job classes */
    int64_t used_gpus_when_idle;

    AllocationIndex allocations_by_end;
    int32_t terminating_count; /* among `allocations_by_end` */
    QuotaReservation reservations[RESERVATION_KIND_COUNT];
} LimitCounter;

/* Enables reserves, all initially 0. */
void limit_counter_init_accounts(LimitCounter *counter, int32_t account_count, const Team *teams);
void limit_counter_set_reserve(LimitCounter *counter, int32_t account, int32_t reserve);
void limit_counter_free(LimitCounter *counter);

/* For a counter with reserves: returns the part of `gpus` that the reserves of `job` do not cover.
 * `account_gpus` is one of the counter's two arrays. */
int32_t limit_counter_get_unreserved_cost(const LimitCounter *counter, int64_t *account_gpus,
                                          const JobSignature *job, int32_t gpus);

/* Returns the increase in `counter->used_gpus` if `job` were allocated `gpus` more GPUs. */
static inline int32_t limit_counter_get_cost(const LimitCounter *counter, const JobSignature *job,
                                             int32_t gpus)
{
    return counter->reserves
               ? limit_counter_get_unreserved_cost(counter, counter->account_gpus, job, gpus)
               : gpus;
}

static inline bool limit_counter_admits(const LimitCounter *counter, const JobSignature *job,
                                        int32_t gpus)
{
    int32_t cost = limit_counter_get_cost(counter, job, gpus);
    return cost == 0 || counter->used_gpus + cost <= counter->limit;
}

/* Returns whether `counter` would admit `job` if no job were running. */
static inline bool limit_counter_admits_when_idle(const LimitCounter *counter,
                                                  const JobSignature *job)
{
    int32_t cost = counter->reserves ? limit_counter_get_unreserved_cost(
                                           counter, counter->account_gpus_when_idle, job, job->gpus)
                                     : job->gpus;
    return cost == 0 || counter->used_gpus_when_idle + cost <= counter->limit;
}

/* Returns the GPUs of `allocation` that `counter` counts. A counter with reserves divides the nodes
 * that are in service, so it omits the GPUs that a job still holds on a drained node. */
static inline int32_t limit_counter_get_allocation_gpus(const LimitCounter *counter,
                                                        const JobAllocation *allocation)
{
    return counter->reserves ? allocation->gpus - allocation->down_gpus : allocation->gpus;
}

/* `gpus` is negative to release GPUs. */
void limit_counter_charge(LimitCounter *counter, const JobSignature *job, int32_t gpus);

/* Charges `allocation` until its `end_time` if `sign` is 1; releases it if `sign` is -1. This also
 * updates the spare GPUs of the reservations of `round`. */
void limit_counter_count_allocation(LimitCounter *counter, JobAllocation *allocation, int32_t sign,
                                    int64_t round);

/* Reserves headroom for `job` from the first time, not before `min_start_time`, at which enough
 * allocations have ended. Does nothing if `round` already has a reservation of this
 * `reservation_kind`. */
void limit_counter_reserve(LimitCounter *counter, QuotaReservationKind reservation_kind,
                           const JobSignature *job, Millis min_start_time, int64_t round);

/* The counters that apply to one job. */
typedef ARRAY(LimitCounter *) LimitCounters;

/* Returns the first counter that does not admit `job` now, or nullptr. */
static inline LimitCounter *limit_counters_find_rejection(const LimitCounters *counters,
                                                          const JobSignature *job,
                                                          bool ignores_lending_limits)
{
    FOR_EACH (counter, *counters)
        if (!limit_counter_admits(*counter, job, job->gpus) &&
            !(ignores_lending_limits && (*counter)->is_lending_limit))
            return *counter;
    return nullptr;
}

/* Returns the first counter that would not admit `job` even if no job were running, or nullptr. */
static inline const LimitCounter *limit_counters_find_idle_rejection(const LimitCounters *counters,
                                                                     const JobSignature *job,
                                                                     bool ignores_lending_limits)
{
    FOR_EACH (counter, *counters)
        if (!limit_counter_admits_when_idle(*counter, job) &&
            !(ignores_lending_limits && (*counter)->is_lending_limit))
            return *counter;
    return nullptr;
}

/* Charges each counter with the GPUs of `allocation`, multiplied by `sign`. */
void limit_counters_charge(const LimitCounters *counters, const JobAllocation *allocation,
                           int32_t sign);

/* Returns the time by which `job` must end to delay no reservation of `round`, or NEVER. */
Millis limit_counters_get_deadline(const LimitCounters *counters, const JobSignature *job,
                                   int64_t round);
