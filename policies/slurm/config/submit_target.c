#include "policies/slurm/config/submit_target.h"

#include "policies/slurm/config/access_rules.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/trace/trace_column.h"

/* Rejection reasons. Callers compare them by address. */
static const char NO_ASSOCIATION[] = "the user has no association with the account";
static const char UNKNOWN_PARTITION[] = "the partition does not exist";
static const char UNKNOWN_QOS[] = "the QOS does not exist";
static const char ASSOCIATION_DENIES_QOS[] = "the association does not allow the QOS";
static const char PARTITION_NOT_ACCEPTING[] = "the partition does not accept new jobs";
static const char PARTITION_DENIES_ACCOUNT[] = "the partition does not allow the account";
static const char PARTITION_DENIES_QOS[] = "the partition does not allow the QOS";

const char *slurm_get_label_text(const Trace *trace, int32_t label_index)
{
    return label_index == NONE ? nullptr : trace->labels.strings.data[label_index];
}

/* Returns the QOS for a job that requests no QOS: the QOS named `class_name`, or else the default
 * QOS of `association`. If neither is allowed, the job is assumed to request the allowed QOS with
 * the lowest priority. */
static int32_t choose_qos(const SlurmSite *site, const char *class_name, int32_t partition,
                          int32_t association)
{
    int32_t class_qos = g_str_equal(class_name, DEFAULT_CLASS_NAME)
                            ? NONE
                            : slurm_find_qos(&site->names, class_name);
    if (slurm_is_qos_allowed(site, partition, association, class_qos))
        return class_qos;
    int32_t default_qos = slurm_get_default_qos(site, association);
    if (slurm_is_qos_allowed(site, partition, association, default_qos))
        return default_qos;
    const Qos *qos_table = site->config.qos.data;
    int32_t lowest_qos = NONE;
    for (int32_t qos = 0; qos < site->config.qos.count; qos++)
        if ((lowest_qos == NONE || qos_table[qos].priority < qos_table[lowest_qos].priority) &&
            slurm_is_qos_allowed(site, partition, association, qos))
            lowest_qos = qos;
    return lowest_qos != NONE ? lowest_qos : MAX(default_qos, 0);
}

/* Returns nullptr if Slurm would accept the job. */
static const char *find_rejection(const SlurmSite *site, int32_t partition, int32_t association,
                                  int32_t qos)
{
    if (qos == NONE)
        return UNKNOWN_QOS;
    if (!slurm_association_allows_qos(&site->rules, association, qos))
        return ASSOCIATION_DENIES_QOS;
    if (!site->rules.partitions.data[partition].accepts_jobs)
        return PARTITION_NOT_ACCEPTING;
    if (!slurm_partition_allows_account(site, partition,
                                        site->config.associations.data[association].parent))
        return PARTITION_DENIES_ACCOUNT;
    return slurm_is_qos_allowed(site, partition, association, qos) ? nullptr : PARTITION_DENIES_QOS;
}

static SubmitTarget resolve_in_partition(const SlurmSite *site, const Scenario *scenario,
                                         const Job *job, int32_t partition)
{
    if (partition == NONE)
        return (SubmitTarget){.rejection = UNKNOWN_PARTITION};
    const Trace *trace = &scenario->trace;
    const char *account = scenario->teams.data[job->team].name;
    const char *user = trace->users.strings.data[job->user];
    int32_t association = slurm_find_association(&site->names, account, user,
                                                 site->config.partitions.data[partition].name);
    if (association == NONE)
        association = slurm_find_association(&site->names, account, user, nullptr);
    if (association == NONE)
        return (SubmitTarget){.rejection = NO_ASSOCIATION};
    const char *qos_name = slurm_get_label_text(trace, trace_get_attributes(trace, job)->qos);
    int32_t qos = qos_name ? slurm_find_qos(&site->names, qos_name)
                           : choose_qos(site, scenario->classes.data[job->job_class].name,
                                        partition, association);
    const char *rejection = find_rejection(site, partition, association, qos);
    return (SubmitTarget){.association = association,
                          .qos = MAX(qos, 0),
                          .partition_count = rejection ? 0 : 1,
                          .partitions = {partition},
                          .rejection = rejection};
}

/* The first listed partition that accepts the job determines its association and QOS. */
static SubmitTarget resolve_in_requested_partitions(const SlurmSite *site, const Scenario *scenario,
                                                    const Job *job, const char *partition_list)
{
    g_auto(GStrv) partition_names = token_list_split(partition_list);
    SubmitTarget target = {.rejection = UNKNOWN_PARTITION};
    for (char **name = partition_names; *name && target.partition_count < MAX_JOB_PARTITIONS;
         name++) {
        int32_t partition = slurm_find_partition(&site->names, *name);
        SubmitTarget candidate_target = resolve_in_partition(site, scenario, job, partition);
        bool is_duplicate = false;
        for (int32_t i = 0; i < target.partition_count; i++)
            is_duplicate |= target.partitions[i] == partition;
        if (target.partition_count == 0)
            target = candidate_target;
        else if (!candidate_target.rejection && !is_duplicate)
            target.partitions[target.partition_count++] = partition;
    }
    return target;
}

static bool has_gpus_if_needed(const SlurmSite *site, int32_t partition, const Job *job)
{
    return job->gpus == 0 || site->rules.partitions.data[partition].gpus > 0;
}

bool slurm_is_better_partition(const SlurmSite *site, int32_t candidate_partition,
                               int32_t best_partition)
{
    const PartitionRules *rules = site->rules.partitions.data;
    const Partition *partitions = site->config.partitions.data;
    if (rules[candidate_partition].gpus != rules[best_partition].gpus)
        return rules[candidate_partition].gpus > rules[best_partition].gpus;
    return rules[candidate_partition].gpus > 0 &&
           partitions[candidate_partition].nodes.count < partitions[best_partition].nodes.count;
}

/* Uses the default partition if it can run the job, or else the usable partition that
 * slurm_is_better_partition prefers. */
static SubmitTarget resolve_in_any_partition(const SlurmSite *site, const Scenario *scenario,
                                             const Job *job)
{
    int32_t default_partition = site->rules.default_partition;
    SubmitTarget target = resolve_in_partition(site, scenario, job, MAX(default_partition, 0));
    if (default_partition != NONE && !target.rejection &&
        has_gpus_if_needed(site, default_partition, job))
        return target;
    int32_t best_partition = NONE;
    for (int32_t partition = 0; partition < site->config.partitions.count; partition++) {
        if ((best_partition != NONE &&
             !slurm_is_better_partition(site, partition, best_partition)) ||
            !site->config.partitions.data[partition].is_up ||
            !has_gpus_if_needed(site, partition, job))
            continue;
        SubmitTarget candidate_target = resolve_in_partition(site, scenario, job, partition);
        if (!candidate_target.rejection) {
            target = candidate_target;
            best_partition = partition;
        }
    }
    return target;
}

const char *slurm_get_requested_partitions(const SlurmNameIndex *names, const Trace *trace,
                                           const Job *job)
{
    const JobAttributes *attributes = trace_get_attributes(trace, job);
    if (attributes->partition != NONE)
        return slurm_get_label_text(trace, attributes->partition);
    const char *queue = slurm_get_label_text(trace, attributes->queue);
    return queue && slurm_find_partition(names, queue) != NONE ? queue : nullptr;
}

SubmitTarget slurm_resolve_submit_target(const void *context, const Scenario *scenario,
                                         const Job *job)
{
    const SlurmSite *site = context;
    const char *partition_list =
        slurm_get_requested_partitions(&site->names, &scenario->trace, job);
    return partition_list ? resolve_in_requested_partitions(site, scenario, job, partition_list)
                          : resolve_in_any_partition(site, scenario, job);
}
