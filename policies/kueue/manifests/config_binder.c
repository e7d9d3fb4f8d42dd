#include "policies/kueue/manifests/config_binder.h"

#include "policies/kueue/manifests/gpu_type.h"
#include "policies/kueue/manifests/label_selector.h"
#include "policies/kueue/manifests/taints.h"
#include "sim/config/name_list.h"
#include "sim/util/units.h"

constexpr int MAX_COHORT_DEPTH = 64;

typedef struct {
    const KueuePolicy *policy;
    KueueConfig *config; /* of `policy` */
    Scenario *diagnostics;
    int64_t max_quota; /* quotas are clamped to this value, so that their sum cannot overflow */
    StringTable flavor_names, cohort_names, cluster_queue_names; /* parallel to `config`'s arrays */
    StringTable ignored_resources; /* resources with quota that no job can request */
    FileLocation first_ignored_resource_location;
} ConfigBinder;

static void config_binder_clear(ConfigBinder *binder)
{
    string_table_clear(&binder->flavor_names);
    string_table_clear(&binder->cohort_names);
    string_table_clear(&binder->cluster_queue_names);
    string_table_clear(&binder->ignored_resources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ConfigBinder, config_binder_clear)

static double parse_fair_weight(const ConfigNode *spec)
{
    const ConfigNode *weight = manifest_get_nested(spec, "fairSharing", "weight", nullptr);
    return weight ? manifest_parse_quantity(weight) : 1;
}

static int32_t parse_int32(const ConfigNode *value)
{
    return (int32_t)g_ascii_strtoll(value->text, nullptr, 10);
}

static void bind_topology(KueueConfig *config, const ConfigNode *object)
{
    KueueTopology topology = {.name = g_strdup(object->key)};
    FOR_EACH (level, manifest_get_items(config_get(object, "spec"), "levels"))
        ARRAY_PUSH(topology.levels, g_strdup(config_get_text(*level, "nodeLabel")));
    ARRAY_PUSH(config->topologies, topology);
}

/* Returns the index of the flavor, after adding it if it is absent. The ResourceFlavor objects must
 * be added first, in order, because the index is used to look up the spec. */
static int32_t ensure_flavor(ConfigBinder *binder, const char *name)
{
    KueueConfig *config = binder->config;
    int32_t flavor_index = string_table_intern(&binder->flavor_names, name);
    if (flavor_index < config->flavors.count)
        return flavor_index;
    const ConfigNode *spec = kueue_get_flavor_spec(binder->policy, flavor_index);
    const char *taint = find_untolerated_taint(manifest_get_items(spec, "nodeTaints"),
                                               manifest_get_items(spec, "tolerations"), nullptr);
    KueueFlavor flavor = {.name = g_strdup(name),
                          .untolerated_taint = g_strdup(taint),
                          .gpu_type = infer_gpu_type(manifest_get_items(spec, "nodeLabels"), name),
                          .topology = NONE};
    for (int32_t i = 0; i < config->topologies.count; i++)
        if (manifest_field_equals(spec, "topologyName", config->topologies.data[i].name))
            flavor.topology = i;
    ARRAY_PUSH(config->flavors, flavor);
    return flavor_index;
}

/* Returns the index of the Cohort, after adding it with `location` if it is absent. */
static int32_t ensure_cohort(ConfigBinder *binder, const char *name, FileLocation location)
{
    int32_t cohort_index = string_table_intern(&binder->cohort_names, name);
    if (cohort_index == binder->config->cohorts.count) {
        KueueCohort cohort = {
            .name = g_strdup(name), .parent = NONE, .fair_weight = 1, .location = location};
        ARRAY_PUSH(binder->config->cohorts, cohort);
    }
    return cohort_index;
}

/* Returns NONE if `spec` names no parent. */
static int32_t ensure_parent_cohort(ConfigBinder *binder, const ConfigNode *spec)
{
    const ConfigNode *parent = manifest_get_parent_cohort(spec);
    return parent ? ensure_cohort(binder, parent->text, parent->location) : NONE;
}

static int64_t parse_quota_field(const ConfigBinder *binder, const ConfigNode *quota,
                                 const char *key, KueueResource resource)
{
    const ConfigNode *value = config_get(quota, key);
    return value ? MIN(manifest_parse_amount(value, resource), binder->max_quota) : KUEUE_NO_LIMIT;
}

static KueueResourceGroup bind_resource_group(ConfigBinder *binder, const ConfigNode *group_node)
{
    KueueResourceGroup group = {};
    FOR_EACH (flavor, manifest_get_items(group_node, "flavors")) {
        KueueFlavorQuotas flavor_quotas = {
            .flavor = ensure_flavor(binder, config_get_text(*flavor, "name"))};
        FOR_EACH (quota, manifest_get_items(*flavor, "resources")) {
            const char *resource_name = config_get_text(*quota, "name");
            int32_t resource = kueue_find_resource(resource_name);
            if (resource == NONE) {
                if (binder->ignored_resources.strings.count == 0)
                    binder->first_ignored_resource_location = (*quota)->location;
                string_table_intern(&binder->ignored_resources, resource_name);
                continue;
            }
            group.covered_resources[resource] = true;
            flavor_quotas.quotas[resource] = (KueueQuota){
                .nominal_quota = parse_quota_field(binder, *quota, "nominalQuota", resource),
                .borrowing_limit = parse_quota_field(binder, *quota, "borrowingLimit", resource),
                .lending_limit = parse_quota_field(binder, *quota, "lendingLimit", resource)};
        }
        ARRAY_PUSH(group.flavors, flavor_quotas);
    }
    return group;
}

static KueueResourceGroups bind_resource_groups(ConfigBinder *binder, const ConfigNode *spec)
{
    KueueResourceGroups groups = {};
    FOR_EACH (group, manifest_get_items(spec, "resourceGroups"))
        ARRAY_PUSH(groups, bind_resource_group(binder, *group));
    return groups;
}

static void bind_cohorts(ConfigBinder *binder)
{
    ManifestItems objects = manifest_get_items(binder->policy->objects, "Cohort");
    FOR_EACH (object, objects)
        ensure_cohort(binder, (*object)->key, (*object)->location);
    FOR_EACH (object, objects) {
        const ConfigNode *spec = config_get(*object, "spec");
        /* ensure_parent_cohort() may reallocate `cohorts`, so it is called before `cohort` is
         * set. */
        int32_t parent = ensure_parent_cohort(binder, spec);
        KueueCohort *cohort =
            &binder->config->cohorts.data[string_table_find(&binder->cohort_names, (*object)->key)];
        cohort->parent = parent;
        cohort->fair_weight = parse_fair_weight(spec);
        cohort->resource_groups = bind_resource_groups(binder, spec);
    }
}

static bool validate_cohort_hierarchy(const KueueConfig *config, Error *error)
{
    FOR_EACH (cohort, config->cohorts) {
        int32_t depth = 0;
        for (int32_t ancestor = cohort->parent; ancestor != NONE;
             ancestor = config->cohorts.data[ancestor].parent)
            if (++depth == MAX_COHORT_DEPTH)
                return set_input_error(
                    error, cohort->location,
                    "Cohort '%s': spec.parentName: the parents form a cycle, in which Kueue admits "
                    "no workloads, or exceed the maximum depth of %d",
                    cohort->name, MAX_COHORT_DEPTH);
    }
    return true;
}

static KueuePreemptionPolicy parse_preemption_policy(const ConfigNode *map, const char *key)
{
    return manifest_field_equals(map, key, "Never")           ? KUEUE_PREEMPT_NEVER
           : manifest_field_equals(map, key, "LowerPriority") ? KUEUE_PREEMPT_LOWER_PRIORITY
           : manifest_field_equals(map, key, "Any") ? KUEUE_PREEMPT_ANY
                                                    : KUEUE_PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY;
}

/* Returns nullptr if `queue` is active. */
static char *format_inactive_reason(const KueuePolicy *policy, const ConfigNode *spec,
                                    const KueueClusterQueue *queue)
{
    if (!config_get(spec, "namespaceSelector"))
        return g_strdup("namespaceSelector is not set ({} matches all namespaces)");
    if (!manifest_field_equals(spec, "stopPolicy", "None"))
        return g_strdup_printf("stopPolicy is %s", config_get_text(spec, "stopPolicy"));
    FOR_EACH (group, queue->resource_groups)
        FOR_EACH (quotas, group->flavors) {
            const KueueFlavor *flavor = &policy->config.flavors.data[quotas->flavor];
            const ConfigNode *flavor_spec = kueue_get_flavor_spec(policy, quotas->flavor);
            const char *topology_name = config_get_text(flavor_spec, "topologyName");
            if (!flavor_spec)
                return g_strdup_printf("ResourceFlavor '%s' does not exist", flavor->name);
            if (topology_name && flavor->topology == NONE)
                return g_strdup_printf("Topology '%s' does not exist", topology_name);
        }
    return nullptr;
}

static void bind_excluded_resources(const ConfigBinder *binder, KueueClusterQueue *queue)
{
    const ConfigNode *resources =
        manifest_get_nested(binder->policy->objects, "Configuration", "resources", nullptr);
    if (!resources)
        return;
    for (KueueResource resource = 0; resource < KUEUE_PODS; resource++) {
        queue->excluded_resources[resource] =
            manifest_field_equals(resources, "quotaCheckStrategy", "IgnoreUndeclared") &&
            !kueue_queue_covers_resource(queue, resource);
        FOR_EACH (prefix, manifest_get_items(resources, "excludeResourcePrefixes"))
            queue->excluded_resources[resource] |=
                g_str_has_prefix(KUEUE_RESOURCE_NAMES[resource], (*prefix)->text);
    }
    /* GPUs cannot be excluded, because the flavor assigned for them determines a job's nodes. */
    if (queue->excluded_resources[KUEUE_GPU])
        scenario_add_unmodelled_setting(binder->diagnostics, resources->location,
                                        "GPU quota is enforced for ClusterQueue '%s', although the "
                                        "Configuration excludes GPUs from quota checks.",
                                        queue->name);
    queue->excluded_resources[KUEUE_GPU] = false;
}

static void bind_cluster_queue(ConfigBinder *binder, const ConfigNode *object)
{
    const ConfigNode *spec = config_get(object, "spec");
    const ConfigNode *preemption = config_get(spec, "preemption");
    const ConfigNode *borrow_within_cohort = config_get(preemption, "borrowWithinCohort");
    const ConfigNode *priority_threshold = config_get(borrow_within_cohort, "maxPriorityThreshold");
    const ConfigNode *fungibility = config_get(spec, "flavorFungibility");
    KueueClusterQueue queue = {
        .name = g_strdup(object->key),
        .cohort = ensure_parent_cohort(binder, spec),
        .fair_weight = parse_fair_weight(spec),
        .resource_groups = bind_resource_groups(binder, spec),
        .is_strict_fifo = manifest_field_equals(spec, "queueingStrategy", "StrictFIFO"),
        .within_cluster_queue = parse_preemption_policy(preemption, "withinClusterQueue"),
        .reclaim_within_cohort = parse_preemption_policy(preemption, "reclaimWithinCohort"),
        .borrow_within_cohort = parse_preemption_policy(borrow_within_cohort, "policy"),
        .max_priority_threshold = priority_threshold ? parse_int32(priority_threshold) : INT32_MAX,
        .borrowing_tries_next_flavor =
            manifest_field_equals(fungibility, "whenCanBorrow", "TryNextFlavor"),
        .preempting_stops_search =
            !manifest_field_equals(fungibility, "whenCanPreempt", "TryNextFlavor"),
        .prefers_preemption =
            manifest_field_equals(fungibility, "preference", "PreemptionOverBorrowing"),
        .uses_admission_fair_sharing = manifest_field_equals(
            config_get(spec, "admissionScope"), "admissionMode", "UsageBasedAdmissionFairSharing"),
        .location = object->location,
    };
    bind_excluded_resources(binder, &queue);
    queue.inactive_reason = format_inactive_reason(binder->policy, spec, &queue);
    string_table_intern(&binder->cluster_queue_names, queue.name);
    ARRAY_PUSH(binder->config->cluster_queues, queue);
}

/* Manifests rarely include the Namespace objects. If the namespaceSelector requires a missing
 * Namespace object, the namespace is assumed to match, and its name is added to
 * `missing_namespaces`. */
static bool match_namespace_selector(const KueuePolicy *policy, const KueueLocalQueue *local_queue,
                                     StringTable *missing_namespaces)
{
    const char *name = local_queue->namespace_name;
    const ConfigNode *selector =
        config_get(kueue_get_queue_spec(policy, local_queue->cluster_queue), "namespaceSelector");
    if (!label_selector_needs_namespace_object(selector))
        return label_selector_matches_namespace(selector, name, nullptr);
    const ConfigNode *object = manifest_get_nested(policy->objects, "Namespace", name, nullptr);
    if (!object)
        string_table_intern(missing_namespaces, name);
    return !object || label_selector_matches_namespace(selector, name, object);
}

static void bind_local_queues(ConfigBinder *binder)
{
    g_auto(StringTable) missing_namespaces = {};
    FOR_EACH (object, manifest_get_items(binder->policy->objects, "LocalQueue")) {
        const ConfigNode *spec = config_get(*object, "spec");
        const char *key = (*object)->key, *separator = strchr(key, '/');
        const char *queue_name = config_get_text(spec, "clusterQueue");
        KueueLocalQueue local_queue = {
            .name = g_strdup(separator + 1),
            .namespace_name = g_strndup(key, separator - key),
            .cluster_queue =
                queue_name ? string_table_find(&binder->cluster_queue_names, queue_name) : NONE,
            .is_stopped = !manifest_field_equals(spec, "stopPolicy", "None"),
            .fair_weight = parse_fair_weight(spec),
            .location = (*object)->location,
        };
        local_queue.is_namespace_selected =
            local_queue.cluster_queue != NONE &&
            match_namespace_selector(binder->policy, &local_queue, &missing_namespaces);
        ARRAY_PUSH(binder->config->local_queues, local_queue);
    }
    g_autofree char *namespace_list = format_name_list(&missing_namespaces, 0);
    if (*namespace_list)
        scenario_add_assumption(
            binder->diagnostics, "namespaces",
            "The manifests do not specify the labels of these namespaces, so each is assumed to "
            "match its ClusterQueue's namespaceSelector: %s.",
            namespace_list);
}

static KueueFairSharing bind_fair_sharing(const ConfigNode *configuration)
{
    constexpr KueueFairSharing DEFAULT_FAIR_SHARING = {
        .strategy_count = 2,
        .strategies = {KUEUE_STRATEGY_FINAL_SHARE, KUEUE_STRATEGY_INITIAL_SHARE}};
    const ConfigNode *section = config_get(configuration, "fairSharing");
    KueueFairSharing fair_sharing = {};
    if (!section || (g_str_has_suffix(config_get_text(configuration, "apiVersion"), "v1beta1") &&
                     !manifest_field_is_true(section, "enable")))
        return fair_sharing;
    FOR_EACH (strategy, manifest_get_items(section, "preemptionStrategies"))
        fair_sharing.strategies[fair_sharing.strategy_count++] =
            g_str_equal((*strategy)->text, "LessThanInitialShare") ? KUEUE_STRATEGY_INITIAL_SHARE
                                                                   : KUEUE_STRATEGY_FINAL_SHARE;
    return fair_sharing.strategy_count ? fair_sharing : DEFAULT_FAIR_SHARING;
}

static KueueAdmissionFairSharing bind_admission_fair_sharing(const ConfigNode *configuration)
{
    const ConfigNode *section = config_get(configuration, "admissionFairSharing");
    KueueAdmissionFairSharing fair_sharing = {.is_enabled = section != nullptr};
    if (!section)
        return fair_sharing;
    duration_parse(config_get_text(section, "usageHalfLifeTime"), &fair_sharing.half_life);
    duration_parse(config_get_text(section, "usageSamplingInterval"),
                   &fair_sharing.sampling_interval);
    for (KueueResource resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++) {
        const ConfigNode *weight =
            config_get(config_get(section, "resourceWeights"), KUEUE_RESOURCE_NAMES[resource]);
        fair_sharing.resource_weights[resource] = weight ? manifest_parse_quantity(weight) : 1;
    }
    return fair_sharing;
}

/* A trace does not record tolerations. If every flavor with GPU quota is tainted, the real jobs
 * must have tolerated the taints, so the taints are removed. */
static void assume_tolerations(KueueConfig *config, Scenario *diagnostics)
{
    g_autofree int64_t *gpus_by_flavor = sum_nominal_gpus_by_flavor(config);
    for (int32_t i = 0; i < config->flavors.count; i++)
        if (gpus_by_flavor[i] > 0 && !config->flavors.data[i].untolerated_taint)
            return;
    g_auto(StringTable) taints = {};
    for (int32_t i = 0; i < config->flavors.count; i++)
        if (gpus_by_flavor[i] > 0) {
            string_table_intern(&taints, config->flavors.data[i].untolerated_taint);
            g_clear_pointer(&config->flavors.data[i].untolerated_taint, g_free);
        }
    g_autofree char *taint_list = format_name_list(&taints, 0);
    if (*taint_list)
        scenario_add_assumption(
            diagnostics, "tolerations",
            "Every GPU flavor is tainted, so jobs are assumed to tolerate these taints: %s.",
            taint_list);
}

static void report_ignored_resources(const ConfigBinder *binder)
{
    g_autofree char *resource_list = format_name_list(&binder->ignored_resources, 0);
    if (*resource_list)
        scenario_add_unmodelled_setting(
            binder->diagnostics, binder->first_ignored_resource_location,
            "Jobs request only " GPU_RESOURCE_NAME
            ", cpu, memory and pods, so quota on these resources has no effect: %s.",
            resource_list);
}

bool kueue_bind_config(KueuePolicy *policy, Scenario *diagnostics, Error *error)
{
    const ConfigNode *objects = policy->objects;
    KueueConfig *config = &policy->config;
    int64_t quota_owner_count = manifest_get_items(objects, "ClusterQueue").count +
                                manifest_get_items(objects, "Cohort").count;
    g_auto(ConfigBinder) binder = {.policy = policy,
                                   .config = config,
                                   .diagnostics = diagnostics,
                                   .max_quota = INT64_MAX / 8 / MAX(quota_owner_count, 1)};
    FOR_EACH (object, manifest_get_items(objects, "Topology"))
        bind_topology(config, *object);
    FOR_EACH (object, manifest_get_items(objects, "ResourceFlavor"))
        ensure_flavor(&binder, (*object)->key);
    FOR_EACH (object, manifest_get_items(objects, "WorkloadPriorityClass"))
        ARRAY_PUSH(config->priority_classes,
                   ((KueuePriorityClass){.name = g_strdup((*object)->key),
                                         .value = parse_int32(config_get(*object, "value"))}));
    const ConfigNode *configuration = config_get(objects, "Configuration");
    config->fair_sharing = bind_fair_sharing(configuration);
    config->admission_fair_sharing = bind_admission_fair_sharing(configuration);
    bind_cohorts(&binder);
    if (!validate_cohort_hierarchy(config, error))
        return false;
    FOR_EACH (object, manifest_get_items(objects, "ClusterQueue"))
        bind_cluster_queue(&binder, *object);
    bind_local_queues(&binder);
    assume_tolerations(config, diagnostics);
    report_ignored_resources(&binder);
    return true;
}
