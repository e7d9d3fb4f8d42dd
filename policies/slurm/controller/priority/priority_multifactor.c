#include "policies/slurm/controller/priority/priority_multifactor.h"

#include "policies/slurm/controller/priority/classic_fairshare.h"

#include <math.h>

/* priority/basic counts down from this value. */
constexpr int64_t BASIC_TOP_PRIORITY = 0xffff0000;

struct PriorityMultifactor {
    const SlurmConfig *config;
    AssocUsageTree *assoc_usage;
    PrioritySettings settings;
    Millis calc_time;
    double max_partition_priority, max_qos_priority, max_assoc_priority;
    int64_t cluster_cpus;
};

PriorityMultifactor *priority_multifactor_new(const SlurmConfig *config,
                                              AssocUsageTree *assoc_usage)
{
    PriorityMultifactor *self = g_new(PriorityMultifactor, 1);
    *self = (PriorityMultifactor){config, assoc_usage, .settings = config->priority};
    FOR_EACH (partition, config->partitions)
        self->max_partition_priority =
            fmax(self->max_partition_priority, partition->priority_job_factor);
    FOR_EACH (qos, config->qos)
        self->max_qos_priority = fmax(self->max_qos_priority, (double)qos->priority);
    FOR_EACH (association, config->associations)
        self->max_assoc_priority = fmax(self->max_assoc_priority, (double)association->priority);
    FOR_EACH (node, config->nodes)
        self->cluster_cpus += node->cpus;
    return self;
}

void priority_multifactor_free(PriorityMultifactor *self)
{
    g_free(self);
}

void priority_set_calc_time(PriorityMultifactor *self, Millis calc_time)
{
    self->calc_time = calc_time;
}

static double normalize_factor(int64_t value, double max_value, bool no_normal)
{
    return no_normal ? (double)value : max_value > 0 ? (double)value / max_value : 0;
}

static double calc_job_size_factor(const PriorityMultifactor *self, const int64_t *tres_req,
                                   Millis time_limit)
{
    double node_count = (double)tres_req[TRES_NODE], cluster_node_count = self->config->nodes.count;
    double cpus = (double)tres_req[TRES_CPU], cluster_cpus = (double)self->cluster_cpus;
    double factor;
    if (self->settings.small_relative_to_time) {
        factor = fmax(cpus, node_count * cluster_cpus / cluster_node_count) /
                 ((double)time_limit / MINUTE) / cluster_cpus;
        factor = self->settings.favor_small ? 1 - factor : factor;
    } else if (self->settings.favor_small) {
        factor = ((cluster_node_count - node_count) / cluster_node_count +
                  (cluster_cpus - cpus) / cluster_cpus) /
                 2;
    } else {
        factor = (node_count / cluster_node_count + cpus / cluster_cpus) / 2;
    }
    return CLAMP(factor, 0, 1);
}

void priority_set_static_factors(const PriorityMultifactor *self, JobDetails *details,
                                 const int64_t tres_req[MAX_TRES],
                                 const int64_t partition_tres[MAX_TRES], Millis time_limit,
                                 int32_t nice)
{
    const SlurmConfig *config = self->config;
    const PrioritySettings *settings = &self->settings;
    double *factors = details->priority_factors;
    factors[PRIORITY_FACTOR_NICE] = -nice;
    factors[PRIORITY_FACTOR_ASSOC] =
        settings->weight_assoc *
        normalize_factor(config->associations.data[details->association].priority,
                         self->max_assoc_priority, settings->no_normal_assoc);
    factors[PRIORITY_FACTOR_JOB_SIZE] =
        settings->weight_job_size * calc_job_size_factor(self, tres_req, time_limit);
    factors[PRIORITY_FACTOR_PARTITION] =
        settings->weight_partition *
        normalize_factor(config->partitions.data[details->partition].priority_job_factor,
                         self->max_partition_priority, settings->no_normal_part);
    factors[PRIORITY_FACTOR_QOS] =
        settings->weight_qos * normalize_factor(config->qos.data[details->qos].priority,
                                                self->max_qos_priority, settings->no_normal_qos);
    for (int32_t tres = 0; tres < MAX_TRES; tres++)
        factors[PRIORITY_FACTOR_TRES] +=
            settings->weight_tres[tres] * normalize_factor(tres_req[tres],
                                                           (double)partition_tres[tres],
                                                           settings->no_normal_tres);
}

double priority_get_fairshare_factor(PriorityMultifactor *self, int32_t association)
{
    if (self->settings.no_fair_tree)
        classic_fairshare_calc_factor(self->assoc_usage, &self->settings, association);
    return self->assoc_usage->assocs[association].fs_factor;
}

void priority_prepare_details(PriorityMultifactor *self, const JobDetails *details)
{
    if (self->settings.is_multifactor && self->settings.weight_fairshare > 0)
        priority_get_fairshare_factor(self, details->association);
}

int64_t priority_get_accrue_key(const PriorityMultifactor *self, JobId job, Millis submit_time,
                                Millis eligible_time)
{
    if (!self->settings.is_multifactor)
        return job;
    if (self->settings.weight_age == 0)
        return 0;
    return self->settings.accrue_always ? submit_time : eligible_time;
}

static double calc_weighted_age(const PriorityMultifactor *self, Millis accrue_time)
{
    const PrioritySettings *settings = &self->settings;
    Millis age = self->calc_time - accrue_time;
    if (age >= settings->max_age)
        return settings->weight_age;
    return age > 0 ? (double)age / (double)settings->max_age * settings->weight_age : 0;
}

static double calc_weighted_fairshare(const PriorityMultifactor *self, const JobDetails *details)
{
    double weight = self->settings.weight_fairshare;
    return weight > 0 ? weight * self->assoc_usage->assocs[details->association].fs_factor : 0;
}

/* The terms are added in Slurm's order, because rounding can change the truncated sum. */
static int64_t sum_factors(const JobDetails *details, double weighted_age,
                           double weighted_fairshare)
{
    const double *factors = details->priority_factors;
    double sum = weighted_age + factors[PRIORITY_FACTOR_ASSOC] + weighted_fairshare +
                 factors[PRIORITY_FACTOR_JOB_SIZE] + factors[PRIORITY_FACTOR_PARTITION] +
                 factors[PRIORITY_FACTOR_QOS] + factors[PRIORITY_FACTOR_TRES] +
                 factors[PRIORITY_FACTOR_NICE];
    return (int64_t)CLAMP(sum, 1, UINT32_MAX);
}

int64_t priority_calc_job_priority(const PriorityMultifactor *self, const JobDetails *details,
                                   int64_t accrue_key)
{
    if (!self->settings.is_multifactor)
        return MAX(BASIC_TOP_PRIORITY - accrue_key +
                       (int64_t)details->priority_factors[PRIORITY_FACTOR_NICE],
                   1);
    return sum_factors(details, calc_weighted_age(self, accrue_key),
                       calc_weighted_fairshare(self, details));
}

int64_t priority_calc_max_priority(const PriorityMultifactor *self, const JobDetails *details)
{
    return sum_factors(details, self->settings.weight_age, self->settings.weight_fairshare);
}

char *priority_format_factors(const PriorityMultifactor *self, const JobDetails *details,
                              int64_t accrue_key)
{
    static const char *const FACTOR_NAMES[PRIORITY_FACTOR_COUNT] = {
        "AGE", "ASSOC", "FAIRSHARE", "JOBSIZE", "PARTITION", "QOS", "TRES", "NICE"};
    if (!self->settings.is_multifactor)
        return g_strdup(", in submit order");
    double factors[PRIORITY_FACTOR_COUNT];
    memcpy(factors, details->priority_factors, sizeof factors);
    factors[PRIORITY_FACTOR_AGE] = calc_weighted_age(self, accrue_key);
    factors[PRIORITY_FACTOR_FAIRSHARE] = calc_weighted_fairshare(self, details);
    GString *text = g_string_new(nullptr);
    for (PriorityFactor factor = 0; factor < PRIORITY_FACTOR_COUNT; factor++) {
        if (factors[factor] == 0)
            continue;
        const char *separator = factors[factor] < 0 ? " - " : text->len ? " + " : " = ";
        g_string_append_printf(text, "%s%s %.0f", separator, FACTOR_NAMES[factor],
                               fabs(factors[factor]));
    }
    return g_string_free(text, false);
}
