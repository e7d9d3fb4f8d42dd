#include "policies/staged/admission/lending_override.h"

#include "policies/staged/admission/cohort/cohort.h"

static bool is_rejected_by_lending_limit(const StagedClass *pending_class)
{
    const JobSignature *job = &pending_class->signature;
    FOR_EACH (counter, pending_class->counters)
        if ((*counter)->is_lending_limit && !limit_counter_admits(*counter, job, job->gpus))
            return true;
    return false;
}

/* Charges the terminating allocations and the eligible victims of `preemptor`, times `sign`. */
static void charge_victims(const StagedClass *preemptor, const Scenario *scenario,
                           const AllocationTable *allocation_table,
                           const VictimProtection *victim_protection, int32_t sign)
{
    FOR_EACH (slot, allocation_table->slots) {
        const JobAllocation *allocation = *slot;
        if (allocation->job == NONE)
            continue;
        if (allocation->state == ALLOCATION_TERMINATING ||
            (cohort_may_preempt(scenario, &preemptor->signature, WITHIN_FLOOR, allocation) &&
             victim_protection_check_victim(victim_protection, preemptor, allocation) ==
                 NO_CONFLICT))
            limit_counters_charge(&get_allocation_class(allocation)->counters, allocation, sign);
    }
}

bool must_override_lending_limits(const StagedClass *pending_class, const Scenario *scenario,
                                  const AllocationTable *allocation_table,
                                  const VictimProtection *victim_protection)
{
    bool is_rejected = is_rejected_by_lending_limit(pending_class);
    if (!is_rejected || !victim_protection_allows_preemptor(victim_protection, pending_class))
        return is_rejected;
    charge_victims(pending_class, scenario, allocation_table, victim_protection, -1);
    is_rejected = is_rejected_by_lending_limit(pending_class);
    charge_victims(pending_class, scenario, allocation_table, victim_protection, 1);
    return is_rejected;
}
