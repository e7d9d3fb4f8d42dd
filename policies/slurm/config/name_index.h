/* Maps the names of partitions, QOS and associations to their indices in SlurmConfig. Only
 * partition names are case-sensitive. The find functions return NONE for an unknown name. */
#pragma once

#include "sim/util/string_table.h"

typedef struct {
    StringTable partitions;
    StringTable qos;          /* in lower case */
    StringTable associations; /* by a key that combines account, user and partition */
} SlurmNameIndex;

void slurm_name_index_clear(SlurmNameIndex *names);

int32_t slurm_find_partition(const SlurmNameIndex *names, const char *name);
int32_t slurm_find_qos(const SlurmNameIndex *names, const char *name);
/* Returns the index of the account's own association, not of a user's association in the
 * account. */
int32_t slurm_find_account(const SlurmNameIndex *names, const char *name);

/* In both association functions, `user` is nullptr for an account, and `partition` is nullptr
 * unless the user's association is specific to one partition. */
int32_t slurm_find_association(const SlurmNameIndex *names, const char *account, const char *user,
                               const char *partition);
int32_t slurm_intern_association(SlurmNameIndex *names, const char *account, const char *user,
                                 const char *partition);
