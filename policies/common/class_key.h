/* The keys by which a PendingQueue groups jobs. Keys are hashed and compared as bytes, so they have
 * no padding. Attributes that cannot affect scheduling are zeroed, so that they split no class. */
#pragma once

#include "policies/common/limit_tracker.h"
#include "sim/model/job_shape.h"

typedef enum : int32_t {
    LOCALITY_MODE_PREFERRED, /* also for a job without a locality */
    LOCALITY_MODE_REQUIRED,
    LOCALITY_MODE_REQUIRED_UNTIL_TIMEOUT, /* only a scheduler sets this */
} LocalityMode;

/* Returns whether any job class or job of `scenario` has a locality. */
bool scenario_has_locality(const Scenario *scenario);

/* Jobs with equal keys have equal ZoneRequests. */
typedef struct {
    JobShape shape;
    int32_t min_gpus;       /* less than `shape.gpus` for an elastic job */
    int32_t zone_set;       /* the first team that has the same zones as the job's team */
    int32_t locality_level; /* or NONE */
    LocalityMode locality_mode;
} ResourceRequestKey;

/* Jobs with equal keys differ only in their order and duration. */
typedef struct {
    ResourceRequestKey request;
    ChargeKey charge;
    int32_t priority;
    uint32_t variant; /* 0, unless the scheduler splits classes by attributes of its own */
} ClassKey;

typedef struct {
    const TeamUsers *users;               /* if built, keys distinguish users; or nullptr */
    int64_t min_non_preemptible_priority; /* INT64_MAX: only job classes are non-preemptible */
    bool ignores_priority;
} ClassKeyOptions;

typedef struct {
    const Scenario *scenario;
    ClassKeyOptions options;
    int32_t *zone_sets;        /* by team; see ResourceRequestKey.zone_set */
    bool has_cpus, has_memory; /* at least one node limits the resource */
    bool has_locality;         /* at least one job has a locality */
} ClassKeyBuilder;

void class_key_builder_init(ClassKeyBuilder *builder, const Scenario *scenario,
                            ClassKeyOptions options);
void class_key_builder_clear(ClassKeyBuilder *builder);

void class_key_build(const ClassKeyBuilder *builder, const Job *job, ClassKey *key);
