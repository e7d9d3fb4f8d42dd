/* Weighted max-min fair shares: all shares grow in proportion to their weights, and each is capped
 * at its demand. */
#pragma once

#include <stdint.h>

typedef struct {
    double demand, weight;
    double share; /* the output */
    int32_t team; /* identifies the element after reordering */
} MaxMinDemand;

/* Divides `capacity` among `demands`, which it reorders. Elements of weight 0 receive equal shares
 * of the capacity that remains once all other demands are satisfied. */
void compute_max_min_shares(MaxMinDemand *demands, int32_t demand_count, double capacity);
