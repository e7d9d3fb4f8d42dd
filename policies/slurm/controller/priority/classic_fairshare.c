#include "policies/slurm/controller/priority/classic_fairshare.h"

#include <math.h>

static double calc_usage_norm(const AssocUsage *assocs, const AssocUsage *assoc)
{
    return assocs[0].usage_raw > 0 ? fmin(assoc->usage_raw / assocs[0].usage_raw, 1) : 0;
}

/* Each ratio is usage divided by shares. If local_ratio and parent_ratio lie on opposite sides of
 * 1, the exponent of local_ratio decreases as parent_ratio diverges from 1. */
static double calc_depth_oblivious_usage_efctv(const AssocUsage *assocs, const AssocUsage *assoc)
{
    const AssocUsage *parent = &assocs[assoc->fs_parent];
    double usage_norm = calc_usage_norm(assocs, assoc);
    if (assoc->shares_norm == 0 || parent->usage_efctv == 0 || usage_norm == 0)
        return usage_norm;
    double sibling_usage = 0;
    FOR_EACH (sibling, parent->children)
        if (assocs[*sibling].shares_raw >= 0)
            sibling_usage += calc_usage_norm(assocs, &assocs[*sibling]);
    double parent_ratio = parent->usage_efctv / parent->shares_norm;
    double local_ratio = usage_norm / assoc->shares_norm / (sibling_usage / parent->shares_norm);
    double exponent =
        log(parent_ratio) * log(local_ratio) >= 0 ? 1 : 1 / (1 + pow(5 * log(parent_ratio), 2));
    return parent_ratio * pow(local_ratio, exponent) * assoc->shares_norm;
}

static double calc_usage_efctv(const AssocUsage *assocs, const PrioritySettings *settings,
                               const AssocUsage *assoc)
{
    double usage_norm = calc_usage_norm(assocs, assoc);
    if (assoc->fs_parent == 0)
        return usage_norm;
    if (settings->depth_oblivious)
        return calc_depth_oblivious_usage_efctv(assocs, assoc);
    return usage_norm + (assocs[assoc->fs_parent].usage_efctv - usage_norm) * assoc->level_shares;
}

void classic_fairshare_update_accounts(AssocUsageTree *tree, const PrioritySettings *settings)
{
    tree->assocs[0].usage_efctv = 1;
    for (int32_t index = 1; index < tree->assoc_count; index++) {
        AssocUsage *assoc = &tree->assocs[index];
        assoc->fs_factor = NAN;
        if (!assoc->is_user && !assoc->uses_parent_shares)
            assoc->usage_efctv = calc_usage_efctv(tree->assocs, settings, assoc);
    }
}

void classic_fairshare_calc_factor(AssocUsageTree *tree, const PrioritySettings *settings,
                                   int32_t association)
{
    AssocUsage *assoc = &tree->assocs[association];
    if (!isnan(assoc->fs_factor))
        return;
    const AssocUsage *fs_assoc =
        assoc->uses_parent_shares ? &tree->assocs[assoc->fs_parent] : assoc;
    double usage_efctv = fs_assoc->is_user ? calc_usage_efctv(tree->assocs, settings, fs_assoc)
                                           : fs_assoc->usage_efctv;
    assoc->fs_factor = fs_assoc->shares_norm > 0
                           ? exp2(-usage_efctv / fs_assoc->shares_norm / settings->dampening_factor)
                           : 0;
}
