#include "policies/kueue/manifests/api_schema.h"

#include "policies/kueue/config.h"
#include "policies/kueue/manifests/api_constants.h"
#include "policies/kueue/manifests/validation_rules.h"

#define ENUM(...) API_ENUM, .enum_values = ((const char *const[]){__VA_ARGS__, nullptr})
#define STRUCT(table) API_STRUCT, .fields = (table)
#define INLINE_STRUCT(...) STRUCT(((const ApiField[]){__VA_ARGS__, {}}))
#define LIST .container = API_CONTAINER_LIST
#define MAP .container = API_CONTAINER_MAP
#define V1BETA1 .api_version = API_VERSION_V1BETA1
#define V1BETA2 .api_version = API_VERSION_V1BETA2

#define TAINT_EFFECTS ENUM("NoSchedule", "PreferNoSchedule", "NoExecute")
#define STOP_POLICIES ENUM("None", "Hold", "HoldAndDrain")
#define PREEMPTION_STRATEGIES ENUM("LessThanOrEqualToFinalShare", "LessThanInitialShare"), LIST
#define ADMISSION_CHECK_BEHAVIOUR "admission checks are assumed to pass immediately"

static const ApiField RESOURCE_QUOTA[] = {
    {"name", API_QUALIFIED_NAME, .is_required = true},
    {"nominalQuota", API_QUANTITY, .is_required = true},
    {"borrowingLimit", .type = API_QUANTITY},
    {"lendingLimit", .type = API_QUANTITY},
    {},
};

static const ApiField FLAVOR_QUOTAS[] = {
    {"name", API_OBJECT_NAME, .is_required = true},
    {"resources", STRUCT(RESOURCE_QUOTA), LIST, .is_required = true, .max_items = 64,
     .validate = validate_resource_quota},
    {},
};

static const ApiField RESOURCE_GROUP[] = {
    {"coveredResources", API_QUALIFIED_NAME, LIST, .is_required = true, .max_items = 64},
    {"flavors", STRUCT(FLAVOR_QUOTAS), LIST, .is_required = true, .max_items = 64},
    {},
};

static const ApiField FAIR_SHARING_WEIGHT[] = {
    {"weight", API_QUANTITY, .default_value = "1", .validate = validate_fair_sharing_weight},
    {},
};

static const ApiField LABEL_SELECTOR_REQUIREMENT[] = {
    {"key", API_QUALIFIED_NAME, .is_required = true},
    {"operator", ENUM("In", "NotIn", "Exists", "DoesNotExist"), .is_required = true},
    {"values", API_LABEL_VALUE, LIST},
    {},
};

static const ApiField LABEL_SELECTOR[] = {
    {"matchLabels", API_LABEL_VALUE, MAP},
    {"matchExpressions", STRUCT(LABEL_SELECTOR_REQUIREMENT), LIST,
     .validate = validate_selector_requirement},
    {},
};

static const ApiField FLAVOR_FUNGIBILITY[] = {
    {"whenCanBorrow", ENUM("MayStopSearch", "TryNextFlavor"), .default_value = "MayStopSearch",
     V1BETA2},
    {"whenCanBorrow", ENUM("MayStopSearch", "TryNextFlavor", "Borrow"),
     .default_value = "MayStopSearch", V1BETA1},
    {"whenCanPreempt", ENUM("MayStopSearch", "TryNextFlavor"), .default_value = "TryNextFlavor",
     V1BETA2},
    {"whenCanPreempt", ENUM("MayStopSearch", "TryNextFlavor", "Preempt"),
     .default_value = "TryNextFlavor", V1BETA1},
    {"preference", ENUM("BorrowingOverPreemption", "PreemptionOverBorrowing")},
    {},
};

static const ApiField BORROW_WITHIN_COHORT[] = {
    {"policy", ENUM("Never", "LowerPriority"), .default_value = "Never"},
    {"maxPriorityThreshold", .type = API_INT32},
    {},
};

static const ApiField PREEMPTION[] = {
    {"reclaimWithinCohort", ENUM("Never", "LowerPriority", "Any"), .default_value = "Never"},
    {"withinClusterQueue", ENUM("Never", "LowerPriority", "LowerOrNewerEqualPriority"),
     .default_value = "Never"},
    {"borrowWithinCohort", STRUCT(BORROW_WITHIN_COHORT), .default_value = "{}"},
    {},
};

static const ApiField ADMISSION_CHECK_RULE[] = {
    {"name", API_STRING, .is_required = true},
    {"onFlavors", API_OBJECT_NAME, LIST},
    {},
};

static const ApiField ADMISSION_CHECKS_STRATEGY[] = {
    {"admissionChecks", STRUCT(ADMISSION_CHECK_RULE), LIST,
     .simulated_behaviour = ADMISSION_CHECK_BEHAVIOUR},
    {},
};

static const ApiField ADMISSION_SCOPE[] = {
    {"admissionMode", ENUM("UsageBasedAdmissionFairSharing", "NoAdmissionFairSharing"),
     .is_required = true},
    {},
};

static const ApiField CLUSTER_QUEUE_SPEC[] = {
    {"cohortName", API_OBJECT_NAME, V1BETA2, .migration_hint = "use cohort"},
    {"cohort", API_OBJECT_NAME, V1BETA1, .migration_hint = "use cohortName"},
    {"resourceGroups", STRUCT(RESOURCE_GROUP), LIST, .max_items = 16,
     .validate = validate_resource_group},
    {"queueingStrategy", ENUM("BestEffortFIFO", "StrictFIFO"), .default_value = "BestEffortFIFO"},
    {"namespaceSelector", STRUCT(LABEL_SELECTOR)},
    {"flavorFungibility", STRUCT(FLAVOR_FUNGIBILITY), .default_value = "{}",
     .validate = validate_flavor_fungibility},
    {"preemption", STRUCT(PREEMPTION), .default_value = "{}", .validate = validate_preemption},
    {"stopPolicy", STOP_POLICIES, .default_value = "None"},
    {"fairSharing", STRUCT(FAIR_SHARING_WEIGHT)},
    {"admissionScope", STRUCT(ADMISSION_SCOPE)},
    {"admissionChecks", API_STRING, LIST, V1BETA1, .migration_hint = "use admissionChecksStrategy",
     .simulated_behaviour = ADMISSION_CHECK_BEHAVIOUR},
    {"admissionChecksStrategy", STRUCT(ADMISSION_CHECKS_STRATEGY)},
    {"concurrentAdmissionPolicy", V1BETA2,
     .simulated_behaviour = "a job retains the flavor assigned at admission"},
    {},
};

static const ApiField COHORT_SPEC[] = {
    {"parentName", .type = API_OBJECT_NAME},
    {"resourceGroups", STRUCT(RESOURCE_GROUP), LIST, .max_items = 16,
     .validate = validate_resource_group},
    {"fairSharing", STRUCT(FAIR_SHARING_WEIGHT)},
    {},
};

static const ApiField LOCAL_QUEUE_SPEC[] = {
    {"clusterQueue", .type = API_OBJECT_NAME},
    {"stopPolicy", STOP_POLICIES, .default_value = "None"},
    {"fairSharing", STRUCT(FAIR_SHARING_WEIGHT)},
    {},
};

static const ApiField TAINT[] = {
    {"key", API_QUALIFIED_NAME, .is_required = true},
    {"value", .type = API_LABEL_VALUE},
    {"effect", TAINT_EFFECTS, .is_required = true},
    {.key = "timeAdded"},
    {},
};

static const ApiField TOLERATION[] = {
    {"key", API_QUALIFIED_NAME, .omits_empty = true},
    {"operator", ENUM("Equal", "Exists")},
    {"value", .type = API_LABEL_VALUE},
    {"effect", TAINT_EFFECTS},
    {"tolerationSeconds", .type = API_INT32},
    {},
};

static const ApiField RESOURCE_FLAVOR_SPEC[] = {
    {"nodeLabels", API_LABEL_VALUE, MAP, .max_items = 8},
    {"nodeTaints", STRUCT(TAINT), LIST, .max_items = 8},
    {"tolerations", STRUCT(TOLERATION), LIST, .max_items = 8, .validate = validate_toleration},
    {"topologyName", .type = API_OBJECT_NAME},
    {},
};

static const ApiField TOPOLOGY_SPEC[] = {
    {"levels", INLINE_STRUCT({"nodeLabel", API_QUALIFIED_NAME, .is_required = true}), LIST,
     .is_required = true, .max_items = 16},
    {},
};

static const ApiField FAIR_SHARING[] = {
    {"enable", API_BOOL, V1BETA1,
     .migration_hint = "omit it, because fairSharing is enabled when present"},
    {"preemptionStrategies", PREEMPTION_STRATEGIES, V1BETA1},
    {"preemptionStrategies", PREEMPTION_STRATEGIES, V1BETA2, .is_required = true},
    {},
};

static const ApiField ADMISSION_FAIR_SHARING[] = {
    {"usageHalfLifeTime", API_DURATION, .default_value = "0s"},
    {"usageSamplingInterval", API_DURATION, .default_value = "5m",
     .validate = validate_sampling_interval},
    {"resourceWeights", API_QUANTITY, MAP},
    {},
};

static const ApiField RESOURCES[] = {
    {"quotaCheckStrategy", ENUM("BlockUndeclared", "IgnoreUndeclared"), V1BETA2},
    {"excludeResourcePrefixes", API_STRING, LIST},
    {"transformations", .simulated_behaviour = "quota is charged for the untransformed requests"},
    {"deviceClassMappings",
     .simulated_behaviour = "jobs request " GPU_RESOURCE_NAME ", not devices"},
    {},
};

/* The fields without a type or a `simulated_behaviour` do not affect scheduling. */
static const ApiField CONFIGURATION[] = {
    {.key = "apiVersion"},
    {"fairSharing", STRUCT(FAIR_SHARING), .validate = validate_fair_sharing},
    {"admissionFairSharing", STRUCT(ADMISSION_FAIR_SHARING)},
    {"resources", STRUCT(RESOURCES), .validate = validate_resources_config},
    {"waitForPodsReady",
     .simulated_behaviour = "an admitted job holds its quota while its pods are unschedulable"},
    {"featureGates", .simulated_behaviour = "all feature gates have their default values"},
    {"multiKueue", .simulated_behaviour = "only one cluster is simulated"},
    {"managedJobsNamespaceSelector", .simulated_behaviour = "Kueue manages every job in the trace"},
    {.key = "manageJobsWithoutQueueName"},
    {.key = "namespace"},
    {.key = "integrations"},
    {.key = "objectRetentionPolicies"},
    {.key = "internalCertManagement"},
    {.key = "clientConnection"},
    {.key = "webhook"},
    {.key = "leaderElection"},
    {.key = "metrics"},
    {.key = "health"},
    {.key = "pprofBindAddress"},
    {.key = "controller"},
    {.key = "tls"},
    {"queueVisibility", V1BETA1},
    {"visibilityServer", V1BETA2},
    {},
};

static const ApiField WORKLOAD_PRIORITY_CLASS[] = {
    {.key = "apiVersion"},
    {"value", API_INT32, .is_required = true},
    {"description", .type = API_STRING},
    {},
};

/* For the core kinds, the manifest reader discards all other fields before validation. */
static const ApiField OBJECT_METADATA[] = {{"labels", API_LABEL_VALUE, MAP}, {}};
static const ApiField NAMESPACE[] = {
    {.key = "apiVersion"}, {"metadata", STRUCT(OBJECT_METADATA)}, {}};
static const ApiField NODE_CONDITION[] = {
    {"type", .type = API_STRING}, {"status", .type = API_STRING}, {}};
static const ApiField NODE[] = {
    {.key = "apiVersion"},
    {"metadata", STRUCT(OBJECT_METADATA)},
    {"spec", INLINE_STRUCT({"unschedulable", .type = API_BOOL}, {"taints", STRUCT(TAINT), LIST})},
    {"status", INLINE_STRUCT({"allocatable", API_QUANTITY, MAP},
                             {"conditions", STRUCT(NODE_CONDITION), LIST})},
    {},
};

#define WITH_SPEC(table, validate_spec)                                                            \
    .fields = ((const ApiField[]){                                                                 \
        {.key = "apiVersion"},                                                                     \
        {"spec", STRUCT(table), .default_value = "{}", .validate = (validate_spec)},               \
        {}})

const ApiKind API_KINDS[] = {
    {"ClusterQueue", KUEUE_API_GROUP, WITH_SPEC(CLUSTER_QUEUE_SPEC, validate_cluster_queue_spec)},
    {"Cohort", KUEUE_API_GROUP, WITH_SPEC(COHORT_SPEC, validate_cohort_spec)},
    {"LocalQueue", KUEUE_API_GROUP, .is_namespaced = true, WITH_SPEC(LOCAL_QUEUE_SPEC, nullptr)},
    {"ResourceFlavor", KUEUE_API_GROUP,
     WITH_SPEC(RESOURCE_FLAVOR_SPEC, validate_resource_flavor_spec)},
    {"Topology", KUEUE_API_GROUP, WITH_SPEC(TOPOLOGY_SPEC, validate_topology_spec)},
    {"WorkloadPriorityClass", KUEUE_API_GROUP, .fields = WORKLOAD_PRIORITY_CLASS},
    {"Configuration", "config." KUEUE_API_GROUP, .is_singleton = true, .fields = CONFIGURATION},
    {"Namespace", "", .fields = NAMESPACE},
    {"Node", "", .fields = NODE},
    {},
};

const ApiKind *find_api_kind(const char *name)
{
    for (const ApiKind *kind = API_KINDS; kind->name; kind++)
        if (g_str_equal(kind->name, name))
            return kind;
    return nullptr;
}
