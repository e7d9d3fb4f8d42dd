/* The shares and decayed usage of every association: the input of both fair-share algorithms. */
#pragma once

#include "policies/slurm/slurm_config.h"

typedef struct {
    double usage_raw;       /* decayed billing-seconds, including the descendants' usage */
    double shares_raw;      /* FS_USE_PARENT for Fairshare=parent */
    double children_shares; /* the sum of shares_raw over `children` */
    double level_shares;    /* shares_raw as a fraction of the siblings' total */
    double shares_norm;     /* shares as a fraction of the cluster */
    union {
        double level_fs;    /* Fair Tree */
        double usage_efctv; /* the classic algorithm */
    };
    double fs_factor;    /* NaN until it is calculated */
    int32_t parent;      /* or NONE */
    int32_t fs_parent;   /* the nearest ancestor without Fairshare=parent, or NONE */
    IndexArray children; /* by fs_parent; accounts with Fairshare=parent are excluded */
    bool is_user, uses_parent_shares;
} AssocUsage;

typedef struct {
    AssocUsage *assocs; /* indexed like SlurmConfig.associations, so root is at 0 */
    int32_t assoc_count, user_count;
} AssocUsageTree;

/* The tree starts with the usage from before time 0. */
AssocUsageTree *assoc_usage_tree_new(const SlurmConfig *config);
void assoc_usage_tree_free(AssocUsageTree *self);

/* Adds `usage` to `association` and to its ancestors. */
void assoc_usage_tree_add_usage(AssocUsageTree *self, int32_t association, double usage);
void assoc_usage_tree_scale_usage(AssocUsageTree *self, double factor);
