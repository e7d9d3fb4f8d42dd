#include "policies/staged/state/limit_counter.h"

void limit_counter_init_accounts(LimitCounter *counter, int32_t account_count, const Team *teams)
{
    counter->teams = teams;
    counter->reserves = g_new0(int32_t, (uint32_t)account_count);
    counter->account_gpus = g_new0(int64_t, (uint32_t)account_count);
    counter->account_gpus_when_idle = g_new0(int64_t, (uint32_t)account_count);
}

void limit_counter_free(LimitCounter *counter)
{
    g_free(counter->reserves);
    g_free(counter->account_gpus);
    g_free(counter->account_gpus_when_idle);
    allocation_index_clear(&counter->allocations_by_end);
    g_free(counter);
}

static int32_t get_account(const LimitCounter *counter, const JobSignature *job)
{
    return counter->teams ? job->team : job->job_class;
}

static int32_t get_parent_account(const LimitCounter *counter, int32_t account)
{
    return counter->teams ? counter->teams[account].parent : NONE;
}

/* Returns the part of a change of `gpus` in `account` that neither its reserve nor an ancestor's
 * absorbs. Updates `account_gpus` only if `should_commit` is true. */
static int64_t propagate_change(const LimitCounter *counter, int64_t *account_gpus, int32_t account,
                                int64_t gpus, bool should_commit)
{
    for (; account != NONE && gpus; account = get_parent_account(counter, account)) {
        int64_t reserve = counter->reserves[account], old_gpus = account_gpus[account];
        account_gpus[account] += should_commit ? gpus : 0;
        gpus = MAX(reserve, old_gpus + gpus) - MAX(reserve, old_gpus);
    }
    return gpus;
}

static int64_t propagate_reserve_change(const LimitCounter *counter, int64_t *account_gpus,
                                        int32_t account, int32_t new_reserve)
{
    int64_t gpus = account_gpus[account];
    int64_t increase = MAX(new_reserve, gpus) - MAX(counter->reserves[account], gpus);
    return propagate_change(counter, account_gpus, get_parent_account(counter, account), increase,
                            true);
}

void limit_counter_set_reserve(LimitCounter *counter, int32_t account, int32_t reserve)
{
    counter->used_gpus +=
        propagate_reserve_change(counter, counter->account_gpus, account, reserve);
    counter->used_gpus_when_idle +=
        propagate_reserve_change(counter, counter->account_gpus_when_idle, account, reserve);
    counter->reserves[account] = reserve;
}

int32_t limit_counter_get_unreserved_cost(const LimitCounter *counter, int64_t *account_gpus,
                                          const JobSignature *job, int32_t gpus)
{
    return (int32_t)propagate_change(counter, account_gpus, get_account(counter, job), gpus, false);
}

void limit_counter_charge(LimitCounter *counter, const JobSignature *job, int32_t gpus)
{
    counter->used_gpus += counter->reserves
                              ? propagate_change(counter, counter->account_gpus,
                                                 get_account(counter, job), gpus, true)
                              : gpus;
}

static void charge_allocation_gpus(LimitCounter *counter, const JobAllocation *allocation,
                                   int32_t sign)
{
    limit_counter_charge(counter, allocation->signature,
                         sign * limit_counter_get_allocation_gpus(counter, allocation));
}

void limit_counter_count_allocation(LimitCounter *counter, JobAllocation *allocation, int32_t sign,
                                    int64_t round)
{
    int32_t gpus = sign * limit_counter_get_allocation_gpus(counter, allocation);
    for (int reservation_kind = 0; reservation_kind < RESERVATION_KIND_COUNT; reservation_kind++) {
        QuotaReservation *reservation = &counter->reservations[reservation_kind];
        if (reservation->round == round && allocation->end_time > reservation->start_time)
            reservation->spare_gpus -= limit_counter_get_cost(counter, allocation->signature, gpus);
    }
    limit_counter_charge(counter, allocation->signature, gpus);
    counter->terminating_count += allocation->state == ALLOCATION_TERMINATING ? sign : 0;
    if (sign > 0)
        allocation_index_add(&counter->allocations_by_end, make_end_time_key(allocation),
                             allocation);
    else
        allocation_index_remove(&counter->allocations_by_end, make_end_time_key(allocation));
}

/* Releases allocations in order of their end times until `job` is admitted, and then restores
 * them. The result's `round` is not set. */
static QuotaReservation plan_reservation(LimitCounter *counter, const JobSignature *job,
                                         Millis min_start_time)
{
    IndexCursor cursor = allocation_index_begin(&counter->allocations_by_end);
    Millis time = min_start_time;
    for (const IndexEntry *next_entry; (next_entry = index_cursor_peek(&cursor));
         index_cursor_next(&cursor)) {
        if (next_entry->key.major > time && limit_counter_admits(counter, job, job->gpus))
            break;
        time = MAX(time, next_entry->key.major);
        charge_allocation_gpus(counter, next_entry->allocation, -1);
    }
    QuotaReservation reservation = {.start_time = time,
                                    .spare_gpus = counter->limit - counter->used_gpus -
                                                  limit_counter_get_cost(counter, job, job->gpus)};
    for (const IndexEntry *released_entry; (released_entry = index_cursor_previous(&cursor));)
        charge_allocation_gpus(counter, released_entry->allocation, 1);
    return reservation;
}

void limit_counter_reserve(LimitCounter *counter, QuotaReservationKind reservation_kind,
                           const JobSignature *job, Millis min_start_time, int64_t round)
{
    if (counter->reservations[reservation_kind].round == round)
        return;
    counter->reservations[reservation_kind] = plan_reservation(counter, job, min_start_time);
    counter->reservations[reservation_kind].round = round;
}

void limit_counters_charge(const LimitCounters *counters, const JobAllocation *allocation,
                           int32_t sign)
{
    FOR_EACH (counter, *counters)
        charge_allocation_gpus(*counter, allocation, sign);
}

Millis limit_counters_get_deadline(const LimitCounters *counters, const JobSignature *job,
                                   int64_t round)
{
    Millis deadline = NEVER;
    FOR_EACH (counter, *counters) {
        for (int reservation_kind = 0; reservation_kind < RESERVATION_KIND_COUNT;
             reservation_kind++) {
            const QuotaReservation *reservation = &(*counter)->reservations[reservation_kind];
            if (reservation->round == round &&
                limit_counter_get_cost(*counter, job, job->gpus) > MAX(reservation->spare_gpus, 0))
                deadline = MIN(deadline, reservation->start_time);
        }
    }
    return deadline;
}
