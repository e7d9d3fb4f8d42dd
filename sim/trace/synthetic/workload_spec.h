/* The `generate` setting: the specification of a synthetic workload. */
#pragma once

#include "sim/trace/synthetic/duration_model.h"

constexpr int MAX_DISTRIBUTION_SIZE = 100;
constexpr int MAX_USERS_PER_TEAM = 1000;
constexpr int MAX_OVERESTIMATE = 1000;

typedef struct {
    const char *name; /* borrowed from the config tree */
    int32_t value;    /* `name` as an integer; set only in a distribution of sizes */
    double probability;
} WeightedValue;

/* The probabilities sum to 1. */
typedef ARRAY(WeightedValue) DiscreteDistribution;

const WeightedValue *distribution_draw(const DiscreteDistribution *distribution, gsl_rng *rng);

/* A burst is a group of similar jobs that one user submits together. */
typedef struct {
    DiscreteDistribution sizes; /* jobs per burst; empty if there are no bursts */
    Millis mean_gap;            /* between consecutive jobs of a burst */
} BurstModel;

/* Jobs arrive at the full rate for `duration` in every `period`, and at `quiet_rate` times that
 * rate otherwise. */
typedef struct {
    Millis duration, period;
    Millis start_time; /* of any one busy period; UNSET to draw it at random */
    double quiet_rate;
} BusyPeriods;

/* An independently generated stream of jobs. A team has one or more. */
typedef struct {
    char *team;
    int index_in_team;
    double weight;                /* its fraction of the workload's GPU time */
    DiscreteDistribution sizes;   /* GPUs per job */
    DiscreteDistribution classes; /* may be empty */
    DurationModel durations;
    double night_rate, weekend_rate; /* arrival rates relative to a weekday's peak */
    Millis peak_time;                /* the time of day with the highest arrival rate */
    BusyPeriods busy_periods;
    DiscreteDistribution activity; /* over equal intervals of the span; may be empty */
    BurstModel bursts;
    double overestimate; /* the maximum ratio of time limit to duration; 0 for no time limits */
    FileLocation location;
    int32_t user_count; /* 0 if its jobs specify no user */
} JobStream;

typedef struct {
    Millis span;       /* 0 if `job_count` is specified */
    int32_t job_count; /* 0 if `span` is specified */
    double load;
    int32_t gpus; /* the capacity that `load` refers to; 0 for the cluster's */
    ARRAY(JobStream) streams;
} WorkloadSpec;

extern const Setting WORKLOAD_SPEC_SETTINGS[];

/* Writes default settings into `node`. The caller must clear `spec` even if this fails. */
[[nodiscard]] bool workload_spec_read(ConfigNode *node, WorkloadSpec *spec, Error *error);
void workload_spec_clear(WorkloadSpec *spec);

/* For a `node` that workload_spec_read has accepted: returns a top-level setting that came from
 * another file or from --set, but has no effect because every team overrides it. Returns nullptr if
 * there is none. */
const ConfigNode *workload_spec_find_shadowed_key(const ConfigNode *node);
