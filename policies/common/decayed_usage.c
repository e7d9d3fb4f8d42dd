#include "policies/common/decayed_usage.h"

#include <glib.h>
#include <math.h>

/* Below this decay factor the origin advances, so that DecayedAccount.excess cannot overflow. */
constexpr double MIN_DECAY_FACTOR = 1e-100;

void decayed_usage_init(DecayedUsage *usage, int32_t account_count, Millis half_life)
{
    *usage = (DecayedUsage){.decay_rate = G_LN2 / (double)half_life,
                            .decay_factor = 1,
                            .accounts = g_new0(DecayedAccount, account_count),
                            .account_count = account_count};
}

void decayed_usage_clear(DecayedUsage *usage)
{
    g_clear_pointer(&usage->accounts, g_free);
}

static double get_decay_factor(DecayedUsage *usage, Millis now)
{
    if (now != usage->decay_factor_time) {
        usage->decay_factor = exp(-usage->decay_rate * (double)(now - usage->origin));
        usage->decay_factor_time = now;
    }
    return usage->decay_factor;
}

double decayed_usage_get(DecayedUsage *usage, int32_t account, Millis now)
{
    /* The stored value avoids rounding, so a charge cannot break a tie within its own instant. */
    const DecayedAccount *account_usage = &usage->accounts[account];
    return now == account_usage->charge_time
               ? account_usage->usage
               : account_usage->gpus + account_usage->excess * get_decay_factor(usage, now);
}

void decayed_usage_charge(DecayedUsage *usage, int32_t account, double gpus, Millis now)
{
    if (get_decay_factor(usage, now) < MIN_DECAY_FACTOR) {
        for (int32_t i = 0; i < usage->account_count; i++)
            usage->accounts[i].excess *= usage->decay_factor;
        usage->origin = now;
        usage->decay_factor = 1;
    }
    DecayedAccount *account_usage = &usage->accounts[account];
    account_usage->usage = decayed_usage_get(usage, account, now);
    account_usage->charge_time = now;
    account_usage->gpus += gpus;
    account_usage->excess = (account_usage->usage - account_usage->gpus) / usage->decay_factor;
}
