/* The validated Kueue configuration that the scheduler reads. References by name are resolved to
 * array indices, and Kueue's defaults are applied. */
#pragma once

#include "sim/model/scenario.h"

#define GPU_RESOURCE_NAME "nvidia.com/gpu"

/* The resources that a job in a trace can request. Quota for any other resource is discarded. */
typedef enum {
    KUEUE_GPU,
    KUEUE_CPU,    /* in millicpus */
    KUEUE_MEMORY, /* in bytes */
    KUEUE_PODS,
    KUEUE_RESOURCE_COUNT
} KueueResource;

/* The Kubernetes resource names, indexed by KueueResource. */
extern const char *const KUEUE_RESOURCE_NAMES[KUEUE_RESOURCE_COUNT];

/* The value of an absent borrowingLimit or lendingLimit. */
constexpr int KUEUE_NO_LIMIT = -1;

typedef struct {
    char *key, *value;
} KueueLabel;

typedef ARRAY(KueueLabel) KueueLabels;

typedef struct {
    char *name;
    ARRAY(char *) levels; /* node label keys, from the highest level to the lowest */
} KueueTopology;

/* Built from a Node object, or else from the scenario's cluster and fabric. */
typedef struct {
    KueueLabels labels; /* only the labels that are a level of some Topology */
    int64_t allocatable[KUEUE_RESOURCE_COUNT];
} KueueNode;

/* A ResourceFlavor. The struct also represents a flavor that a resource group references but no
 * object defines. */
typedef struct {
    char *name;
    /* The key of a NoSchedule or NoExecute taint that the flavor's tolerations do not match, or
     * nullptr. Jobs in a trace have no tolerations, so no job is assigned a flavor with an
     * untolerated taint. */
    char *untolerated_taint;
    /* In lower case, or nullptr. A job that requests another type is not assigned the flavor. */
    char *gpu_type;
    int32_t topology; /* or NONE */
    IndexArray zones; /* the cluster zones in which its pods may run, ascending; empty: all */
    /* Only with a topology: the Ready nodes that match its nodeLabels, ascending. */
    IndexArray nodes;
} KueueFlavor;

typedef struct {
    int64_t nominal_quota, borrowing_limit, lending_limit;
} KueueQuota;

typedef struct {
    int32_t flavor;
    KueueQuota quotas[KUEUE_RESOURCE_COUNT]; /* valid only for the group's covered resources */
} KueueFlavorQuotas;

typedef struct {
    bool covered_resources[KUEUE_RESOURCE_COUNT];
    ARRAY(KueueFlavorQuotas) flavors; /* in manifest order */
} KueueResourceGroup;

typedef ARRAY(KueueResourceGroup) KueueResourceGroups;

/* A Cohort object, or an implicit Cohort, which is referenced but has no object. The hierarchy is
 * acyclic. */
typedef struct {
    char *name;
    int32_t parent; /* or NONE */
    double fair_weight;
    KueueResourceGroups resource_groups;
    FileLocation location;
} KueueCohort;

typedef enum {
    KUEUE_PREEMPT_NEVER, /* Kueue's default */
    KUEUE_PREEMPT_LOWER_PRIORITY,
    KUEUE_PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY,
    KUEUE_PREEMPT_ANY
} KueuePreemptionPolicy;

typedef struct {
    char *name;
    int32_t cohort; /* or NONE */
    double fair_weight;
    KueueResourceGroups resource_groups;
    /* Why the ClusterQueue admits no workloads, such as "stopPolicy is Hold"; nullptr if it is
     * active. The quota of an inactive ClusterQueue still counts in its Cohort. */
    char *inactive_reason;
    /* The resources that the Configuration excludes from quota checks. */
    bool excluded_resources[KUEUE_RESOURCE_COUNT];
    bool is_strict_fifo; /* queueingStrategy: StrictFIFO */
    KueuePreemptionPolicy within_cluster_queue, reclaim_within_cohort, borrow_within_cohort;
    int32_t max_priority_threshold;   /* INT32_MAX if absent */
    bool borrowing_tries_next_flavor; /* whenCanBorrow: TryNextFlavor */
    bool preempting_stops_search;     /* whenCanPreempt: MayStopSearch */
    bool prefers_preemption;          /* preference: PreemptionOverBorrowing */
    bool uses_admission_fair_sharing; /* admissionMode: UsageBasedAdmissionFairSharing */
    FileLocation location;
} KueueClusterQueue;

typedef struct {
    char *name, *namespace_name;
    int32_t cluster_queue;      /* NONE if the ClusterQueue does not exist */
    bool is_namespace_selected; /* by the ClusterQueue's namespaceSelector */
    bool is_stopped;            /* by the LocalQueue's stopPolicy */
    double fair_weight;
    FileLocation location;
} KueueLocalQueue;

/* A WorkloadPriorityClass. */
typedef struct {
    char *name;
    int32_t value;
} KueuePriorityClass;

typedef enum {
    KUEUE_STRATEGY_FINAL_SHARE,  /* LessThanOrEqualToFinalShare */
    KUEUE_STRATEGY_INITIAL_SHARE /* LessThanInitialShare */
} KueuePreemptionStrategy;

typedef struct {
    int32_t strategy_count; /* 0: fair sharing is disabled */
    KueuePreemptionStrategy strategies[2];
} KueueFairSharing;

typedef struct {
    bool is_enabled;
    Millis half_life, sampling_interval;
    double resource_weights[KUEUE_RESOURCE_COUNT]; /* per GPU, CPU core, byte and pod */
} KueueAdmissionFairSharing;

typedef struct {
    ARRAY(KueueFlavor) flavors;
    ARRAY(KueueCohort) cohorts;
    ARRAY(KueueClusterQueue) cluster_queues;
    ARRAY(KueueLocalQueue) local_queues;
    ARRAY(KueuePriorityClass) priority_classes; /* the scheduler reads Job.priority instead */
    ARRAY(KueueTopology) topologies;
    ARRAY(KueueNode) nodes; /* parallel to Cluster.nodes; empty unless a flavor has a topology */
    KueueFairSharing fair_sharing;
    KueueAdmissionFairSharing admission_fair_sharing;

    /* The cluster is generated from the nominal quotas, with one node per flavor. An admitted job
     * then never waits for nodes, unless its flavor has a topology. */
    bool is_quota_only;
    /* For tests: evaluate every head in every cycle. The schedule must not change. */
    bool disable_optimizations;
} KueueConfig;

/* Maps jobs to queues. A job's team determines its ClusterQueue. Its `queue` label determines its
 * LocalQueue, provided that the LocalQueue points to that ClusterQueue. A job without a LocalQueue
 * is assumed to match the ClusterQueue's namespaceSelector. */
typedef struct {
    /* Indexed like Scenario.teams. NONE: the team's jobs are never admitted. */
    IndexArray cluster_queue_by_team;
    /* Indexed like Trace.labels. NONE, or an index past the end: not a LocalQueue name. */
    IndexArray local_queue_by_label;
} KueueRoutes;

void kueue_config_clear(KueueConfig *config);

/* Returns the KueueResource with the Kubernetes resource name `name`, or NONE. */
int32_t kueue_find_resource(const char *name);
bool kueue_queue_covers_resource(const KueueClusterQueue *queue, KueueResource resource);
/* Returns the root of the Cohort tree that contains `queue`, or NONE if it has no Cohort. */
int32_t kueue_get_root_cohort(const KueueConfig *config, const KueueClusterQueue *queue);
/* Returns the first ClusterQueue with a preemption policy other than Never, or nullptr. */
const KueueClusterQueue *kueue_find_preempting_queue(const KueueConfig *config);
