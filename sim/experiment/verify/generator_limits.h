/* The domain of generated test cases: which teams and classes can submit jobs, and the bounds on
 * job sizes and times. Used by the directed tests, the random generator and the shrinker. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/experiment/verify/test_case.h"

typedef struct {
    const TestHarness *harness;
    const Scenario *scenario;    /* of the harness */
    IndexArray teams;            /* the leaf teams that can run jobs */
    IndexArray max_gpus_by_team; /* the policy's own limit, or UNLIMITED */
    IndexArray classes;          /* preemptible classes first, then by ascending priority */
    Millis *time_limit_by_class; /* NEVER where a class has none */
    bool has_limit_schedule;     /* some limit of a team or class varies over time */
} GeneratorLimits;

void generator_limits_init(GeneratorLimits *limits, const TestHarness *harness);
void generator_limits_clear(GeneratorLimits *limits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GeneratorLimits, generator_limits_clear)

static inline bool teams_share_cohort(const Scenario *scenario, int32_t team, int32_t other_team)
{
    const Team *teams = scenario->teams.data;
    return teams[team].discipline.cohort_id == teams[other_team].discipline.cohort_id;
}

/* The zone with the most GPUs among those that a team can use. Nodes that join after time 0 are not
 * counted. */
typedef struct {
    int32_t zone; /* NONE if the team has no GPUs */
    int32_t node_count, gpus_per_node, gpus;
    int32_t gpus_in_all_zones; /* total over the zones that the team can use */
} PrimaryZone;

PrimaryZone find_primary_zone(const Scenario *scenario, int32_t team);

/* Returns the maximum GPUs that can be allocated to `team` in jobs of `job_class`, under its nodes,
 * the policy and all ceilings. */
int32_t get_max_allocatable_gpus(const GeneratorLimits *limits, int32_t team, int32_t job_class);
/* Clamps the size and times of `template` to a job that its team may submit. Returns false if the
 * team cannot be allocated any GPUs. */
bool clamp_job_template(const GeneratorLimits *limits, JobTemplate *template);
/* Does nothing if `template` cannot be clamped. */
void add_clamped_template(const GeneratorLimits *limits, TestCase *test_case, JobTemplate template);
/* Adds outages with the kind and times of `outage`. The outages cover the first or the last nodes
 * of the team's primary zone, up to a total of `max_gpus`. */
void add_zone_outages(const Scenario *scenario, TestCase *test_case, OutageSpec outage,
                      int32_t team, int64_t max_gpus, bool takes_last_nodes);

/* Returns the team with the largest quota among the teams that `promise` covers and that can run
 * jobs, or NONE. */
int32_t select_target_team(const GeneratorLimits *limits, const Promise *promise);
/* Returns the GPU count of a `floor` or `ceiling` promise at `time`; 0 for other kinds. */
int32_t get_promise_gpu_bound(const Scenario *scenario, const Promise *promise, Millis time);
/* Returns the duration that a `floor`, `overtaken` or `resume` promise allows; 0 for other kinds.
 */
Millis get_promise_time_bound(const Promise *promise);
