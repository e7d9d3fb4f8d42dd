/* The workload patterns of the directed tests. Each function appends zero or more test cases. */
#pragma once

#include "sim/experiment/verify/generator_limits.h"

/* The parameters of a pattern. In most patterns, competing teams fill the cluster with jobs of
 * `competitor_class` at `start_time`, and the target team requests `gpus` at `request_time`. */
typedef struct {
    const GeneratorLimits *limits;
    TestCases *output;
    const Promise *promise;
    int32_t target_team, target_class, gpus;
    int32_t competitor_class;
    Millis start_time, request_time;
} PatternParams;

typedef void AddPatternFn(const PatternParams *params);

/* The target's request arrives on a full cluster, once for each kind of competing load. */
void add_burst_cases(const PatternParams *params);
/* A burst, with outages that remove all GPUs beyond the guarantees. */
void add_drain_cases(const PatternParams *params);
/* A competitor fragments the nodes, so that enough GPUs are free but too few whole nodes. */
void add_fragmentation_cases(const PatternParams *params);
/* The target's large job is pending behind a stream of overlapping small jobs. */
void add_stream_cases(const PatternParams *params);
/* Competitors fill the cluster while the scenario's services run. */
void add_service_contention_cases(const PatternParams *params);
/* On an empty cluster, each team that the promise covers requests more than the whole cluster. */
void add_overload_case(const PatternParams *params);
/* Every team has a backlog of jobs of `job_duration`, for a week or for the longest period of a
 * budget or promise. */
void add_sustained_backlog_case(const GeneratorLimits *limits, Millis job_duration,
                                TestCases *output);
