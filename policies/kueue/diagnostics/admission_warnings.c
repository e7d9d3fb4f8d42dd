#include "policies/kueue/diagnostics/admission_warnings.h"

#include "policies/kueue/manifests/fields.h"
#include "sim/config/settings.h"
#include "sim/util/units.h"

/* The jobs of one ClusterQueue that can never be admitted. A job may count for several reasons. */
typedef struct {
    int32_t oversized_count;     /* the request exceeds QueueGpuLimits.max_job_gpus */
    int32_t missing_level_count; /* no flavor has the requested topology level */
    int32_t uncovered_counts[KUEUE_RESOURCE_COUNT]; /* no resource group covers the resource */
    int32_t missing_type_count;                     /* no flavor has the requested GPU type */
    const char *missing_gpu_type;                   /* of the last job in `missing_type_count` */
} InadmissibleCounts;

static bool has_topology_level(const KueueConfig *config, const KueueClusterQueue *queue,
                               const char *label_key)
{
    FOR_EACH (group, queue->resource_groups)
        FOR_EACH (quotas, group->flavors) {
            int32_t topology = config->flavors.data[quotas->flavor].topology;
            if (topology == NONE)
                continue;
            FOR_EACH (level, config->topologies.data[topology].levels)
                if (g_str_equal(*level, label_key))
                    return true;
        }
    return false;
}

/* Returns whether `queue` covers GPUs, but only in flavors with a type other than `gpu_type`. */
static bool lacks_gpu_type(const KueueConfig *config, const KueueClusterQueue *queue,
                           const char *gpu_type)
{
    FOR_EACH (group, queue->resource_groups)
        FOR_EACH (quotas, group->flavors) {
            const char *flavor_type = config->flavors.data[quotas->flavor].gpu_type;
            if (group->covered_resources[KUEUE_GPU] &&
                (!flavor_type || g_str_equal(flavor_type, gpu_type)))
                return false;
        }
    return kueue_queue_covers_resource(queue, KUEUE_GPU);
}

/* Returns an array parallel to the ClusterQueues. Free it with g_free. */
static InadmissibleCounts *count_inadmissible_jobs(const KueuePolicy *policy, const Trace *trace)
{
    const KueueConfig *config = &policy->config;
    InadmissibleCounts *counts_by_queue = NEW(InadmissibleCounts, config->cluster_queues.count);
    FOR_EACH (job, trace->jobs) {
        int32_t queue_index = policy->routes.cluster_queue_by_team.data[job->team];
        if (queue_index == NONE)
            continue;
        const KueueClusterQueue *queue = &config->cluster_queues.data[queue_index];
        const JobAttributes *attributes = trace_get_attributes(trace, job);
        const bool is_requested[] = {[KUEUE_GPU] = job->gpus > 0,
                                     [KUEUE_CPU] = attributes->millicpus > 0,
                                     [KUEUE_MEMORY] = attributes->memory_mib > 0};
        InadmissibleCounts *counts = &counts_by_queue[queue_index];
        for (KueueResource resource = 0; resource < KUEUE_PODS; resource++)
            counts->uncovered_counts[resource] += is_requested[resource] &&
                                                  !queue->excluded_resources[resource] &&
                                                  !kueue_queue_covers_resource(queue, resource);
        int32_t level_label = attributes->options.topology;
        counts->missing_level_count +=
            level_label != NONE &&
            !has_topology_level(config, queue, trace->labels.strings.data[level_label]);
        counts->oversized_count += job->gpus > policy->gpu_limits[queue_index].max_job_gpus;
        if (job->gpus > 0 && attributes->gpu_type != NONE &&
            lacks_gpu_type(config, queue, trace->labels.strings.data[attributes->gpu_type])) {
            counts->missing_type_count++;
            counts->missing_gpu_type = trace->labels.strings.data[attributes->gpu_type];
        }
    }
    return counts_by_queue;
}

static void warn_about_inadmissible_jobs(const KueuePolicy *policy, int32_t queue_index,
                                         const InadmissibleCounts *counts, Scenario *scenario)
{
    const KueueClusterQueue *queue = &policy->config.cluster_queues.data[queue_index];
    const char *consequence =
        queue->is_strict_fifo
            ? "under StrictFIFO, the first of these jobs blocks the queue permanently"
            : "these jobs are never admitted";
    g_autoptr(GString) resource_list = g_string_new(nullptr);
    for (KueueResource resource = 0; resource < KUEUE_PODS; resource++)
        if (counts->uncovered_counts[resource] > 0)
            g_string_append_printf(resource_list, "%s%s (job count: %s)",
                                   resource_list->len ? ", " : "", KUEUE_RESOURCE_NAMES[resource],
                                   format_count(counts->uncovered_counts[resource]).text);
    if (resource_list->len > 0)
        scenario_add_warning(
            scenario, "resource-not-covered", queue->location,
            "jobs in ClusterQueue '%s' request resources missing from its coveredResources: %s; "
            "%s%s",
            queue->name, resource_list->str, consequence,
            counts->uncovered_counts[KUEUE_GPU]
                ? ""
                : ", unless "
                  "policy.kueue.Configuration.resources.quotaCheckStrategy=IgnoreUndeclared");
    if (counts->missing_level_count > 0)
        scenario_add_warning(scenario, "missing-topology-level", queue->location,
                             "%s of the jobs in ClusterQueue '%s' request a topology level that "
                             "none of its flavors has; %s",
                             format_count(counts->missing_level_count).text, queue->name,
                             consequence);
    if (counts->missing_type_count > 0)
        scenario_add_warning(
            scenario, "missing-gpu-type", queue->location,
            "%s of the jobs in ClusterQueue '%s' request a gpu_type, such as '%s', that "
            "none of its flavors has; %s",
            format_count(counts->missing_type_count).text, queue->name, counts->missing_gpu_type,
            consequence);
    /* If GPUs are not covered, every GPU job is oversized and has been reported above. */
    if (counts->oversized_count > counts->uncovered_counts[KUEUE_GPU])
        scenario_add_warning(scenario, "job-beyond-quota", queue->location,
                             "%s of the jobs in ClusterQueue '%s' request more than its maximum of "
                             "%d GPUs in one flavor; %s",
                             format_count(counts->oversized_count).text, queue->name,
                             policy->gpu_limits[queue_index].max_job_gpus, consequence);
}

static const char *get_inactive_warning_code(const ConfigNode *queue_spec)
{
    if (!config_get(queue_spec, "namespaceSelector"))
        return "no-namespace-selector";
    return manifest_field_equals(queue_spec, "stopPolicy", "None") ? "missing-flavor"
                                                                   : "queue-stopped";
}

static void warn_about_cluster_queues(const KueuePolicy *policy, Scenario *scenario)
{
    g_autofree InadmissibleCounts *counts = count_inadmissible_jobs(policy, &scenario->trace);
    for (int32_t i = 0; i < policy->config.cluster_queues.count; i++) {
        const KueueClusterQueue *queue = &policy->config.cluster_queues.data[i];
        if (queue->inactive_reason)
            scenario_add_warning(scenario,
                                 get_inactive_warning_code(kueue_get_queue_spec(policy, i)),
                                 queue->location, "ClusterQueue '%s' admits no workloads: %s",
                                 queue->name, queue->inactive_reason);
        else
            warn_about_inadmissible_jobs(policy, i, &counts[i], scenario);
    }
}

static void warn_about_missing_cluster_queue(const KueueConfig *config,
                                             const ConfigNode *local_queue_object,
                                             Scenario *scenario)
{
    const ConfigNode *queue_reference =
        manifest_get_nested(local_queue_object, "spec", "clusterQueue", nullptr);
    g_autofree const char **candidate_names = NEW(const char *, config->cluster_queues.count + 1);
    for (int32_t i = 0; i < config->cluster_queues.count; i++)
        candidate_names[i] = config->cluster_queues.data[i].name;
    Error cause;
    set_unknown_name_error(&cause, (FileLocation){}, "ClusterQueue",
                           queue_reference ? queue_reference->text : "", candidate_names);
    scenario_add_warning(scenario, "missing-cluster-queue",
                         (queue_reference ? queue_reference : local_queue_object)->location,
                         "LocalQueue '%s' admits no workloads: %s", local_queue_object->key,
                         cause.message);
}

static void warn_about_local_queues(const KueuePolicy *policy, Scenario *scenario)
{
    const KueueConfig *config = &policy->config;
    ManifestItems objects = manifest_get_items(policy->objects, "LocalQueue");
    for (int32_t i = 0; i < objects.count; i++) {
        const KueueLocalQueue *local_queue = &config->local_queues.data[i];
        const ConfigNode *object = objects.data[i];
        if (local_queue->cluster_queue == NONE) {
            warn_about_missing_cluster_queue(config, object, scenario);
            continue;
        }
        const KueueClusterQueue *queue = &config->cluster_queues.data[local_queue->cluster_queue];
        if (local_queue->is_stopped)
            scenario_add_warning(scenario, "queue-stopped", local_queue->location,
                                 "LocalQueue '%s' admits no workloads because of its stopPolicy",
                                 object->key);
        else if (!local_queue->is_namespace_selected && !queue->inactive_reason)
            scenario_add_warning(scenario, "namespace-not-selected", local_queue->location,
                                 "LocalQueue '%s' admits no workloads: its namespace does not "
                                 "match the namespaceSelector of ClusterQueue '%s'",
                                 object->key, queue->name);
    }
}

static void warn_about_flavors(const KueuePolicy *policy, Scenario *scenario)
{
    g_autofree int64_t *gpus_by_flavor = sum_nominal_gpus_by_flavor(&policy->config);
    bool has_gpu_quota = false;
    for (int32_t i = 0; i < policy->config.flavors.count; i++) {
        const KueueFlavor *flavor = &policy->config.flavors.data[i];
        has_gpu_quota |= gpus_by_flavor[i] > 0;
        if (flavor->untolerated_taint && gpus_by_flavor[i] > 0)
            scenario_add_warning(
                scenario, "flavor-tainted",
                config_get(kueue_get_flavor_spec(policy, i), "nodeTaints")->location,
                "no job can use flavor '%s', because trace jobs have no toleration for taint '%s'; "
                "if your jobs tolerate it, add it to the flavor's tolerations",
                flavor->name, flavor->untolerated_taint);
    }
    if (!has_gpu_quota)
        scenario_add_warning(scenario, "no-gpu-quota", policy->objects->location,
                             "the manifests have no quota for " GPU_RESOURCE_NAME
                             ", so no GPU job is admitted");
}

void kueue_add_admission_warnings(const KueuePolicy *policy, Scenario *scenario)
{
    warn_about_cluster_queues(policy, scenario);
    warn_about_local_queues(policy, scenario);
    warn_about_flavors(policy, scenario);
}
