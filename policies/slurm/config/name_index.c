#include "policies/slurm/config/name_index.h"

void slurm_name_index_clear(SlurmNameIndex *names)
{
    string_table_clear(&names->partitions);
    string_table_clear(&names->qos);
    string_table_clear(&names->associations);
}

int32_t slurm_find_partition(const SlurmNameIndex *names, const char *name)
{
    return string_table_find(&names->partitions, name);
}

int32_t slurm_find_qos(const SlurmNameIndex *names, const char *name)
{
    /* This runs for every job, so it avoids the allocation if `name` is already in lower case. */
    int32_t qos = string_table_find(&names->qos, name);
    if (qos != NONE)
        return qos;
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    return string_table_find(&names->qos, lower_name);
}

static char *make_association_key(const char *account, const char *user, const char *partition)
{
    char *key = g_strconcat(account, user ? "\n" : nullptr, user, partition ? "\n" : nullptr,
                            partition, nullptr);
    for (char *cursor = key; *cursor; cursor++)
        *cursor = g_ascii_tolower(*cursor);
    return key;
}

int32_t slurm_find_association(const SlurmNameIndex *names, const char *account, const char *user,
                               const char *partition)
{
    g_autofree char *key = make_association_key(account, user, partition);
    return string_table_find(&names->associations, key);
}

int32_t slurm_find_account(const SlurmNameIndex *names, const char *name)
{
    return slurm_find_association(names, name, nullptr, nullptr);
}

int32_t slurm_intern_association(SlurmNameIndex *names, const char *account, const char *user,
                                 const char *partition)
{
    g_autofree char *key = make_association_key(account, user, partition);
    return string_table_intern(&names->associations, key);
}
