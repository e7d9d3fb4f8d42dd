#include "policies/common/surplus_division.h"

#include <math.h>
#include <stdlib.h>

/* The tolerance, in GPUs, for floating-point rounding errors. */
constexpr double GPU_EPSILON = 1e-9;

static double get_unsatisfied_gpus(const QueueShare *share)
{
    return share->requested_gpus - share->fair_share;
}

/* Sets `effective_weight` in each of `shares`, and returns the sum. */
static double compute_effective_weights(QueueShare *shares, int32_t share_count, double k_value)
{
    double total_weight = 0, total_effective_weight = 0;
    for (QueueShare *share = shares; share < shares + share_count; share++) {
        share->effective_weight = get_unsatisfied_gpus(share) > 0 ? share->over_quota_weight : 0;
        total_weight += share->effective_weight;
    }
    for (QueueShare *share = shares; total_weight > 0 && share < shares + share_count; share++) {
        double weight = share->effective_weight / total_weight;
        share->effective_weight = MAX(0, weight + k_value * (weight - share->usage));
        total_effective_weight += share->effective_weight;
    }
    return total_effective_weight;
}

/* Divides `gpus` among queues of one priority, and returns the GPUs that remain. */
static double divide_within_priority(QueueShare *shares, int32_t share_count, double gpus,
                                     double k_value)
{
    for (bool has_excess = true; has_excess && gpus > 0;) {
        double total_weight = compute_effective_weights(shares, share_count, k_value),
               round_gpus = gpus;
        has_excess = false;
        for (QueueShare *share = shares; share < shares + share_count; share++) {
            if (share->effective_weight == 0)
                continue;
            double portion_gpus = round_gpus * share->effective_weight / total_weight;
            double unsatisfied_gpus = get_unsatisfied_gpus(share);
            double added_gpus = MIN(unsatisfied_gpus, floor(portion_gpus + GPU_EPSILON));
            has_excess |= unsatisfied_gpus < portion_gpus - GPU_EPSILON;
            /* In units of GPU_EPSILON, so that rounding errors do not break ties. */
            if (added_gpus == unsatisfied_gpus)
                share->remainder = 0;
            else if (portion_gpus - added_gpus > GPU_EPSILON)
                share->remainder = round((portion_gpus - added_gpus) / GPU_EPSILON);
            share->fair_share += added_gpus;
            gpus -= added_gpus;
        }
    }
    return gpus;
}

static int compare_remainders(const void *left, const void *right)
{
    const QueueShare *left_share = left, *right_share = right;
    if (left_share->priority != right_share->priority)
        return left_share->priority > right_share->priority ? -1 : 1;
    if (left_share->remainder != right_share->remainder)
        return left_share->remainder > right_share->remainder ? -1 : 1;
    return left_share->queue - right_share->queue;
}

void surplus_divide_in_whole_gpus(QueueShares *shares, double surplus_gpus, double k_value)
{
    for (int32_t first_index = 0, end_index = 0; surplus_gpus > 0 && first_index < shares->count;
         first_index = end_index) {
        while (end_index < shares->count &&
               shares->data[end_index].priority == shares->data[first_index].priority)
            end_index++;
        surplus_gpus = divide_within_priority(shares->data + first_index, end_index - first_index,
                                              surplus_gpus, k_value);
    }
    if (surplus_gpus <= 0 || !shares->count)
        return;
    qsort(shares->data, shares->count, sizeof *shares->data, compare_remainders);
    FOR_EACH (share, *shares)
        if (surplus_gpus > 0 && share->remainder > 0) {
            share->fair_share++;
            surplus_gpus--;
        }
}

static void round_by_largest_remainder(QueueShares *shares)
{
    double total_remainder = 0;
    FOR_EACH (share, *shares) {
        double rounded_gpus = floor(share->fair_share + GPU_EPSILON);
        share->remainder = share->fair_share - rounded_gpus;
        share->fair_share = rounded_gpus;
        total_remainder += share->remainder;
    }
    for (long remaining_gpus = lround(total_remainder); remaining_gpus > 0 && shares->data;
         remaining_gpus--) {
        QueueShare *max_remainder_share = shares->data;
        FOR_EACH (share, *shares)
            if (share->remainder > max_remainder_share->remainder)
                max_remainder_share = share;
        max_remainder_share->fair_share++;
        max_remainder_share->remainder = -1;
    }
}

void surplus_divide_then_round(QueueShares *shares, double surplus_gpus, double k_value)
{
    while (surplus_gpus > GPU_EPSILON && shares->count) {
        double total_weight = compute_effective_weights(shares->data, shares->count, k_value);
        if (total_weight == 0)
            break;
        double round_gpus = surplus_gpus;
        FOR_EACH (share, *shares) {
            double added_gpus = fmin(round_gpus * share->effective_weight / total_weight,
                                     get_unsatisfied_gpus(share));
            share->fair_share += added_gpus;
            surplus_gpus -= added_gpus;
        }
    }
    round_by_largest_remainder(shares);
}
