#include "sim/analysis/common/sample.h"

#include <math.h>

/* An array of at least MIN_COUNT_FOR_SUBSAMPLE values takes its pivot from a random subsample. */
constexpr int SUBSAMPLE_SIZE = 128;
constexpr int MIN_COUNT_FOR_SUBSAMPLE = 16 * SUBSAMPLE_SIZE;
/* The offset of the pivot towards the median, in ranks of the subsample. */
constexpr int PIVOT_MARGIN = 4;

/* Moves the values below `bound` to the front, and returns their count. The loop is branchless,
 * which makes selection several times faster than gsl_stats_select(). */
static int32_t partition_values(Millis *values, int32_t value_count, Millis bound)
{
    int32_t below_count = 0;
    for (int32_t i = 0; i < value_count; i++) {
        Millis value = values[i];
        values[i] = values[below_count];
        values[below_count] = value;
        below_count += value < bound;
    }
    return below_count;
}

/* Pivots are pseudorandom, because an increasing and then decreasing sequence is a worst case for
 * pivots at fixed indices. `rng_state` is the state of a linear congruential generator. */
static Millis pick_random_value(const Millis *values, int32_t value_count, uint64_t *rng_state)
{
    *rng_state = *rng_state * UINT64_C(6364136223846793005) + 1;
    return values[((*rng_state >> 32) * (uint64_t)value_count) >> 32];
}

static void select_rank(Millis *values, int32_t value_count, int32_t rank);

/* Estimates the value at `rank` from a subsample, as in Floyd-Rivest. The estimate is biased
 * towards the median, so that `rank` is likely to fall in the smaller partition. */
static Millis choose_pivot(const Millis *values, int32_t value_count, int32_t rank,
                           uint64_t *rng_state)
{
    if (value_count < MIN_COUNT_FOR_SUBSAMPLE)
        return pick_random_value(values, value_count, rng_state);
    Millis subsample[SUBSAMPLE_SIZE];
    for (int i = 0; i < SUBSAMPLE_SIZE; i++)
        subsample[i] = pick_random_value(values, value_count, rng_state);
    int32_t pivot_rank = (int32_t)((int64_t)rank * SUBSAMPLE_SIZE / value_count) +
                         (rank < value_count / 2 ? PIVOT_MARGIN : -PIVOT_MARGIN);
    select_rank(subsample, SUBSAMPLE_SIZE, pivot_rank);
    return subsample[pivot_rank];
}

/* Reorders `values` so that no value before index `rank` is greater than values[rank], and no value
 * after it is smaller. */
static void select_rank(Millis *values, int32_t value_count, int32_t rank)
{
    for (uint64_t rng_state = 1; value_count > 1;) {
        Millis pivot = choose_pivot(values, value_count, rank, &rng_state);
        int32_t below_count = partition_values(values, value_count, pivot);
        if (below_count == 0) {
            /* The pivot is the minimum. Splitting off its duplicates guarantees progress. */
            below_count = partition_values(values, value_count, pivot + 1);
            if (rank < below_count)
                return;
        }
        if (rank < below_count) {
            value_count = below_count;
        } else {
            values += below_count;
            value_count -= below_count;
            rank -= below_count;
        }
    }
}

double sample_get_percentile(Sample *sample, double fraction)
{
    if (sample->count == 0)
        return NAN;
    double fractional_rank = fraction * (sample->count - 1);
    int32_t rank = (int32_t)fractional_rank, skipped_count = sample->partitioned_count;
    select_rank(sample->data + skipped_count, sample->count - skipped_count, rank - skipped_count);
    sample->partitioned_count = rank;

    Millis lower_value = sample->data[rank];
    Millis upper_value = rank + 1 < sample->count ? NEVER : lower_value;
    for (int32_t i = rank + 1; i < sample->count; i++)
        upper_value = sample->data[i] < upper_value ? sample->data[i] : upper_value;
    return to_seconds(lower_value) +
           (fractional_rank - rank) * to_seconds(upper_value - lower_value);
}
