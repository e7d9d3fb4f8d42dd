#include "policies/slurm/controller/priority/assoc_usage.h"

#include <math.h>

static void add_association(AssocUsageTree *self, int32_t index, const Association *association)
{
    AssocUsage *assocs = self->assocs;
    int32_t parent = association->parent;
    int32_t fs_parent =
        parent != NONE && assocs[parent].uses_parent_shares ? assocs[parent].fs_parent : parent;
    assocs[index] =
        (AssocUsage){.shares_norm = 1,
                     .fs_factor = NAN,
                     .parent = parent,
                     .fs_parent = fs_parent,
                     .is_user = association->is_user,
                     .uses_parent_shares = index && association->shares == FS_USE_PARENT};
    self->user_count += association->is_user;
    if (fs_parent != NONE && (association->is_user || !assocs[index].uses_parent_shares)) {
        ARRAY_PUSH(assocs[fs_parent].children, index);
        assocs[fs_parent].children_shares += (double)MAX(association->shares, 0);
    }
    assoc_usage_tree_add_usage(self, index, association->usage.usage_raw);
}

static void set_shares(AssocUsage *assoc, const AssocUsage *fs_parent, int64_t shares)
{
    assoc->shares_raw = (double)shares;
    assoc->level_shares = assoc->uses_parent_shares || fs_parent->children_shares == 0
                              ? 1
                              : assoc->shares_raw / fs_parent->children_shares;
    assoc->shares_norm = shares ? assoc->level_shares * fs_parent->shares_norm : 0;
}

AssocUsageTree *assoc_usage_tree_new(const SlurmConfig *config)
{
    int32_t assoc_count = config->associations.count;
    AssocUsageTree *self = g_new(AssocUsageTree, 1);
    *self = (AssocUsageTree){.assocs = g_new0(AssocUsage, assoc_count), .assoc_count = assoc_count};
    for (int32_t index = 0; index < assoc_count; index++)
        add_association(self, index, &config->associations.data[index]);
    for (int32_t index = 1; index < assoc_count; index++)
        set_shares(&self->assocs[index], &self->assocs[self->assocs[index].fs_parent],
                   config->associations.data[index].shares);
    return self;
}

void assoc_usage_tree_free(AssocUsageTree *self)
{
    for (int32_t index = 0; index < self->assoc_count; index++)
        ARRAY_FREE(self->assocs[index].children);
    g_free(self->assocs);
    g_free(self);
}

void assoc_usage_tree_add_usage(AssocUsageTree *self, int32_t association, double usage)
{
    for (int32_t index = association; index != NONE; index = self->assocs[index].parent)
        self->assocs[index].usage_raw += usage;
}

void assoc_usage_tree_scale_usage(AssocUsageTree *self, double factor)
{
    for (int32_t index = 0; index < self->assoc_count; index++) {
        double *usage = &self->assocs[index].usage_raw;
        /* Flush to zero before the value becomes subnormal, which would make arithmetic slow. */
        *usage = *usage > 1e-250 ? *usage * factor : 0;
    }
}
