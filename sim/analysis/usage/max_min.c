#include "sim/analysis/usage/max_min.h"

#include <glib.h>

/* One round of progressive filling. Satisfies each demand that is within its proportional share of
 * `*capacity`, and subtracts it from `*capacity`. Moves the unsatisfied demands to the front, with
 * their proportional shares as provisional values, and returns their count. */
static int32_t satisfy_small_demands(MaxMinDemand *demands, int32_t demand_count, double *capacity)
{
    double total_weight = 0;
    for (int32_t i = 0; i < demand_count; i++)
        total_weight += demands[i].weight;
    double available_capacity = MAX(*capacity, 0);
    int32_t unsatisfied_count = 0;
    for (int32_t i = 0; i < demand_count; i++) {
        MaxMinDemand demand = demands[i];
        double proportional_share =
            available_capacity *
            (total_weight > 0 ? demand.weight / total_weight : 1.0 / demand_count);
        demand.share = MIN(demand.demand, proportional_share);
        if (demand.demand <= proportional_share) {
            *capacity -= demand.demand;
            demands[i] = demand;
        } else {
            demands[i] = demands[unsatisfied_count];
            demands[unsatisfied_count++] = demand;
        }
    }
    return unsatisfied_count;
}

void compute_max_min_shares(MaxMinDemand *demands, int32_t demand_count, double capacity)
{
    for (int32_t previous_count = 0; demand_count != previous_count;) {
        previous_count = demand_count;
        demand_count = satisfy_small_demands(demands, demand_count, &capacity);
    }
}
