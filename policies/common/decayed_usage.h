/* Per-account GPU usage with exponential decay, in closed form. The unit is GPUs: an account that
 * has always had N GPUs allocated has a usage of N. Reading a usage does not affect later values.
 */
#pragma once

#include "sim/util/sim_time.h"

/* The usage at time t is `gpus` + `excess` * exp(-decay_rate * (t - origin)). */
typedef struct {
    double usage; /* at `charge_time` */
    Millis charge_time;
    double gpus;   /* allocated since `charge_time` */
    double excess; /* usage - gpus, extrapolated back to DecayedUsage.origin */
} DecayedAccount;

typedef struct {
    double decay_rate; /* per millisecond */
    Millis origin;
    /* The cached decay from `origin` to `decay_factor_time`, which all accounts share. */
    double decay_factor;
    Millis decay_factor_time;
    DecayedAccount *accounts;
    int32_t account_count;
} DecayedUsage;

void decayed_usage_init(DecayedUsage *usage, int32_t account_count, Millis half_life);
void decayed_usage_clear(DecayedUsage *usage);

/* From `now` on, `account` has `gpus` more GPUs allocated; fewer if `gpus` is negative. */
void decayed_usage_charge(DecayedUsage *usage, int32_t account, double gpus, Millis now);
double decayed_usage_get(DecayedUsage *usage, int32_t account, Millis now);
