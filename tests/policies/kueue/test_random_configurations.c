/* Checks invariants of the Kueue scheduler on random configurations and jobs, and that its
 * optimizations do not change the result. The first failure prints its scenario. The environment
 * variable RANDOM_ROUNDS multiplies the number of seeds, and RANDOM_SEED selects a single seed. */
#include "policies/kueue/manifests/policy.h"
#include "policies/kueue/scheduler.h"
#include "tests/policies/random/scenario_generator.h"
#include "tests/policies/random/seeds.h"
#include "tests/support/sim_fixture.h"

#include <stdlib.h>

#define API_VERSION "apiVersion: kueue.x-k8s.io/v1beta2, "
#define RANDOM_CHOICE(generator, ...)                                                              \
    ((const char *[]){__VA_ARGS__})[draw_int(                                                      \
        generator, 0, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *) - 1)]

typedef struct {
    int cohort_count, flavor_count;
    bool has_cpus, has_topology, has_afs, has_priorities, has_weights, has_zero_grace_periods;
    /* One cohort with fair sharing of a single flavor resource, in which every ClusterQueue lends
     * all its quota and reclaims from any workload. */
    bool is_single_fair_cohort;
} KueueFeatures;

static void append_quota(ScenarioGenerator *generator, const KueueFeatures *features,
                         const char *resource, int scale_factor, bool has_parent)
{
    int nominal_quota = 4 * draw_int(generator, !has_parent || generator->team_count < 5, 4);
    APPEND_YAML(generator, "{name: %s, nominalQuota: %d", resource, nominal_quota * scale_factor);
    if (has_parent && draw_one_in(generator, 6))
        APPEND_YAML(generator, ", borrowingLimit: %d", draw_int(generator, 0, 12) * scale_factor);
    if (has_parent && !features->is_single_fair_cohort && draw_one_in(generator, 6))
        APPEND_YAML(generator, ", lendingLimit: %d",
                    draw_int(generator, 0, nominal_quota) * scale_factor);
    APPEND_YAML(generator, "}, ");
}

static void append_resource_groups(ScenarioGenerator *generator, const KueueFeatures *features,
                                   bool has_parent)
{
    bool has_cpu_group = features->has_cpus && !features->has_topology && draw_one_in(generator, 3);
    bool has_cpus_in_gpu_group = features->has_cpus && !has_cpu_group;
    if (features->has_weights)
        APPEND_YAML(generator, "fairSharing: {weight: %s}, ",
                    RANDOM_CHOICE(generator, "1", "1", "1", "3", "500m", "0"));
    APPEND_YAML(generator, "resourceGroups: [{coveredResources: [nvidia.com/gpu%s], flavors: [",
                has_cpus_in_gpu_group ? ", cpu" : "");
    for (int flavor_index = 0; flavor_index < features->flavor_count; flavor_index++) {
        APPEND_YAML(generator, "{name: f%d, resources: [", flavor_index);
        append_quota(generator, features, "nvidia.com/gpu", 1, has_parent);
        if (has_cpus_in_gpu_group)
            append_quota(generator, features, "cpu", 4, has_parent);
        APPEND_YAML(generator, "]}, ");
    }
    if (has_cpu_group) {
        APPEND_YAML(generator, "]}, {coveredResources: [cpu], flavors: [{name: host, resources: [");
        append_quota(generator, features, "cpu", 8, has_parent);
        APPEND_YAML(generator, "]}");
    }
    APPEND_YAML(generator, "]}]");
}

static void append_cluster_queue(ScenarioGenerator *generator, const KueueFeatures *features,
                                 int queue_index)
{
    bool has_cohort = features->cohort_count && !draw_one_in(generator, 10);
    const char *reclaim_policy =
        features->is_single_fair_cohort
            ? "Any"
            : RANDOM_CHOICE(generator, "Any", "Any", "Any", "LowerPriority", "Never");
    APPEND_YAML(generator, "  q%d: {" API_VERSION "spec: {", queue_index);
    APPEND_YAML(generator,
                "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, "
                "operator: NotIn, values: [denied]}]}, ");
    if (has_cohort)
        APPEND_YAML(generator, "cohortName: c%d, ",
                    draw_int(generator, 0, features->cohort_count - 1));
    if (features->has_afs)
        APPEND_YAML(generator, "admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}, ");
    APPEND_YAML(generator, "queueingStrategy: %s, ",
                draw_one_in(generator, 6) ? "StrictFIFO" : "BestEffortFIFO");
    APPEND_YAML(generator, "preemption: {reclaimWithinCohort: %s, withinClusterQueue: %s",
                reclaim_policy,
                RANDOM_CHOICE(generator, "Never", "LowerPriority", "LowerOrNewerEqualPriority"));
    if (!g_str_equal(reclaim_policy, "Never") && draw_one_in(generator, 3))
        APPEND_YAML(generator, ", borrowWithinCohort: {policy: LowerPriority}");
    APPEND_YAML(generator, "}, flavorFungibility: {%s}, ",
                RANDOM_CHOICE(generator, "", "whenCanPreempt: MayStopSearch",
                              "whenCanBorrow: TryNextFlavor",
                              "whenCanBorrow: TryNextFlavor, preference: PreemptionOverBorrowing"));
    append_resource_groups(generator, features, has_cohort);
    APPEND_YAML(generator, "}},\n");
}

static void append_policy(ScenarioGenerator *generator, const KueueFeatures *features)
{
    APPEND_YAML(generator,
                "policy: {kueue: {\nConfiguration: {apiVersion: config.kueue.x-k8s.io/v1beta2, ");
    if (features->has_afs)
        APPEND_YAML(generator,
                    "admissionFairSharing: {usageHalfLifeTime: 10m, usageSamplingInterval: 1m}, ");
    if (features->is_single_fair_cohort || !draw_one_in(generator, 3))
        APPEND_YAML(generator, "fairSharing: {preemptionStrategies: [%s]}",
                    RANDOM_CHOICE(generator, "LessThanOrEqualToFinalShare", "LessThanInitialShare",
                                  "LessThanOrEqualToFinalShare, LessThanInitialShare"));
    APPEND_YAML(generator, "},\nTopology: {t: {" API_VERSION "spec: {levels: [{nodeLabel: rack}, "
                           "{nodeLabel: kubernetes.io/hostname}]}}},\nResourceFlavor: {");
    for (int flavor_index = 0; flavor_index < features->flavor_count; flavor_index++)
        APPEND_YAML(generator, "f%d: {" API_VERSION "spec: {%s}}, ", flavor_index,
                    features->has_topology ? "topologyName: t, nodeLabels: {a: b}" : "");
    APPEND_YAML(generator, "host: {" API_VERSION "}},\nCohort: {c0: {" API_VERSION "spec: {}},\n");
    for (int cohort_index = 1; cohort_index < features->cohort_count; cohort_index++) {
        APPEND_YAML(generator, "  c%d: {" API_VERSION "spec: {parentName: c%d, ", cohort_index,
                    draw_int(generator, 0, cohort_index - 1));
        append_resource_groups(generator, features, true);
        APPEND_YAML(generator, "}},\n");
    }
    APPEND_YAML(generator, "},\nClusterQueue: {\n");
    for (int queue_index = 0; queue_index < generator->team_count; queue_index++)
        append_cluster_queue(generator, features, queue_index);
    APPEND_YAML(generator, "},\nLocalQueue: {");
    for (int local_queue_index = 0; local_queue_index < 3 * generator->team_count;
         local_queue_index++)
        APPEND_YAML(generator, "%s/l%d: {" API_VERSION "spec: {clusterQueue: q%d}}, ",
                    draw_one_in(generator, features->is_single_fair_cohort ? 200 : 20)
                        ? "denied"
                        : "permitted",
                    local_queue_index, local_queue_index / 3);
    APPEND_YAML(generator, "}}}\n");
}

static void append_trace(ScenarioGenerator *generator, const KueueFeatures *features)
{
    int load_factor = generator->team_count > 7 ? 3 : 1;
    APPEND_YAML(generator, "trace: {jobs: [\n{submit: 0, duration: 9, gpus: 1, team: q0},\n");
    for (int remaining_count = draw_int(generator, 20, 120) * load_factor, submit_time = 0;
         remaining_count > 0; remaining_count--) {
        int pod_count = 1 << draw_int(generator, 0, 2),
            gpus = pod_count *
                   draw_int(generator, !features->has_cpus && !features->is_single_fair_cohort, 3);
        submit_time += draw_one_in(generator, 4)
                           ? draw_int(generator, 0, 1)
                           : draw_int(generator, 0, 40 / load_factor / load_factor);
        APPEND_YAML(generator,
                    "{submit: %d, duration: %d, gpus: %d, pods: %d, queue: l%d, grace: %s",
                    submit_time, draw_int(generator, 1, 600), gpus, pod_count,
                    draw_int(generator, 0, 3 * generator->team_count - 1),
                    features->has_zero_grace_periods && draw_one_in(generator, 3)
                        ? "0"
                        : RANDOM_CHOICE(generator, "5", "30"));
        if (features->has_priorities)
            APPEND_YAML(generator, ", priority: %d", draw_int(generator, 0, 2));
        if (features->has_cpus)
            APPEND_YAML(generator, ", cpus: %d", 4 * pod_count * draw_int(generator, 1, 2));
        if (features->has_topology && draw_one_in(generator, 2))
            APPEND_YAML(generator, ", topology: \"%s:rack\"",
                        RANDOM_CHOICE(generator, "required", "preferred"));
        if (draw_one_in(generator, 30))
            APPEND_YAML(generator, ", cancel_after: %d", draw_int(generator, 0, 300));
        APPEND_YAML(generator, ", class: %s},\n",
                    RANDOM_CHOICE(generator, "batch", "batch", "training"));
    }
    APPEND_YAML(generator, "]}\n");
}

static void append_cluster_and_limits(ScenarioGenerator *generator, const KueueFeatures *features)
{
    if (features->has_topology || draw_one_in(generator, 3)) {
        APPEND_YAML(generator, "cluster: {nodes: %d, fabric: {nodes_per_leaf: 2}}\n",
                    draw_int(generator, 2, 8));
        if (draw_one_in(generator, 2))
            APPEND_YAML(generator, "events: [{at: %d, %s: 1, for: 300}]\n",
                        draw_int(generator, 0, 900),
                        RANDOM_CHOICE(generator, "drain", "evict", "fail"));
    }
    if (draw_one_in(generator, 5))
        APPEND_YAML(
            generator,
            "teams: {q0: {ceiling: 12}, q1: {budget: {gpu_hours: 0.5, per: 1h, hard: true}}}\n"
            "classes: {training: {ceiling: 16, window: 00:10-00:40}}\n");
    APPEND_YAML(generator, "checkpoint: %s\nuntil: 2h\n",
                RANDOM_CHOICE(generator, "none", "{interval: 60, write: 10}"));
}

static char *generate_kueue_scenario(uint32_t seed)
{
    ScenarioGenerator *generator =
        &(ScenarioGenerator){.rng = g_rand_new_with_seed(seed), .yaml = g_string_new(nullptr)};
    generator->team_count =
        draw_one_in(generator, 8) ? draw_int(generator, 17, 30) : draw_int(generator, 2, 7);
    KueueFeatures features = {.cohort_count =
                                  draw_one_in(generator, 2) ? 1 : draw_int(generator, 0, 4)};
    features.flavor_count = draw_one_in(generator, 3) ? draw_int(generator, 2, 3) : 1;
    features.has_cpus = draw_one_in(generator, 3);
    features.has_topology = draw_one_in(generator, 6);
    features.has_afs = draw_one_in(generator, 6);
    if (draw_one_in(generator, 4))
        features =
            (KueueFeatures){.cohort_count = 1, .flavor_count = 1, .is_single_fair_cohort = true};
    features.has_priorities = !draw_one_in(generator, 3);
    features.has_weights = !draw_one_in(generator, 3);
    features.has_zero_grace_periods = draw_one_in(generator, 4);
    append_policy(generator, &features);
    append_trace(generator, &features);
    append_cluster_and_limits(generator, &features);
    g_rand_free(generator->rng);
    return g_string_free(generator->yaml, false);
}

/* A canonical order, because attempts with the same start time may be recorded in any order. */
static int compare_attempts(const void *left, const void *right)
{
    const Attempt *left_attempt = left, *right_attempt = right;
    int64_t differences[] = {
        left_attempt->start - right_attempt->start, left_attempt->job - right_attempt->job,
        left_attempt->end - right_attempt->end, left_attempt->preemptor - right_attempt->preemptor};
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

/* Reruns the scenario with the optimizations disabled. Like the other checks, returns a failure
 * message, or nullptr. */
static const char *check_optimizations(SimFixture *fixture, JobId traced_job)
{
    KueuePolicy *policy = fixture->policy.active.self;
    Record reference_record, *optimized_record = &fixture->record;
    Error error;
    policy->config.disable_optimizations = true;
    assert_true(kueue_run(&policy->config, &policy->routes, &fixture->scenario, traced_job,
                          &reference_record, &error));
    bool is_schedule_equal = reference_record.attempts.count == optimized_record->attempts.count;
    qsort(reference_record.attempts.data, reference_record.attempts.count, sizeof(Attempt),
          compare_attempts);
    qsort(optimized_record->attempts.data, optimized_record->attempts.count, sizeof(Attempt),
          compare_attempts);
    for (int32_t i = 0; is_schedule_equal && i < reference_record.attempts.count; i++)
        is_schedule_equal = compare_attempts(&reference_record.attempts.data[i],
                                             &optimized_record->attempts.data[i]) == 0;
    bool are_waits_equal =
        memcmp(reference_record.team_waits, optimized_record->team_waits,
               fixture->scenario.teams.count * sizeof *reference_record.team_waits) == 0;
    record_clear(&reference_record);
    return !is_schedule_equal ? "the optimizations change the schedule"
           : !are_waits_equal ? "the optimizations change the wait times by reason"
                              : nullptr;
}

/* Terminating jobs are not counted, because the usage may exceed the quota until they end. */
static const char *check_total_quota(const SimFixture *fixture)
{
    const KueuePolicy *policy = fixture->policy.active.self;
    const Record *record = &fixture->record;
    int64_t total_quota = 0;
    for (int32_t i = 0; i < policy->config.cluster_queues.count + policy->config.cohorts.count;
         i++) {
        int32_t cohort_index = i - policy->config.cluster_queues.count;
        const KueueResourceGroups *groups =
            cohort_index < 0 ? &policy->config.cluster_queues.data[i].resource_groups
                             : &policy->config.cohorts.data[cohort_index].resource_groups;
        FOR_EACH (group, *groups)
            FOR_EACH (flavor_quotas, group->flavors)
                total_quota += group->covered_resources[KUEUE_GPU]
                                   ? flavor_quotas->quotas[KUEUE_GPU].nominal_quota
                                   : 0;
    }
    for (int32_t i = 0; i < MIN(record->attempts.count, 300); i++) {
        Millis start_time = record->attempts.data[i].start;
        int64_t running_gpus = 0;
        FOR_EACH (attempt, record->attempts)
            running_gpus +=
                attempt->start <= start_time && start_time < attempt_get_work_end(attempt)
                    ? attempt->gpus
                    : 0;
        if (running_gpus > total_quota)
            return "running jobs use more GPUs than the total nominal quota";
    }
    return nullptr;
}

static const char *check_wait_totals(const SimFixture *fixture)
{
    const Record *record = &fixture->record;
    double unaccounted_seconds = 0;
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++) {
        JobResult job_result = record->job_results[job];
        if (job_result.obstacle != OBSTACLE_CEILING)
            unaccounted_seconds +=
                to_seconds(MAX((job_result.end == UNSET ? record->end : job_result.end) -
                                   fixture->scenario.trace.jobs.data[job].submit_time,
                               0));
    }
    FOR_EACH (attempt, record->attempts)
        unaccounted_seconds -= to_seconds(attempt->end - attempt->start);
    for (int32_t team = 0; team < fixture->scenario.teams.count; team++)
        for (WaitReason reason = 0; reason < REASON_COUNT; reason++)
            unaccounted_seconds -= record->team_waits[team][reason];
    return ABS(unaccounted_seconds) > 1e-3
               ? "the wait times by reason do not sum to the total wait time"
               : nullptr;
}

static void test_random_scenarios_satisfy_invariants(void **state)
{
    SimFixture *fixture = *state;
    uint32_t selected_seed = get_env_int("RANDOM_SEED", 0), failure_count = 0;
    uint32_t last_seed = selected_seed ? selected_seed : 250 * get_env_int("RANDOM_ROUNDS", 1);
    for (uint32_t seed = MAX(selected_seed, 1); seed <= last_seed; seed++) {
        g_autofree char *yaml = generate_kueue_scenario(seed);
        run_scenario(fixture, "%s", yaml);
        const char *failure_message = check_total_quota(fixture);
        failure_message = failure_message ? failure_message : check_wait_totals(fixture);
        failure_message =
            failure_message ? failure_message : check_optimizations(fixture, (JobId)seed % 10);
        if (failure_message)
            g_printerr("%sseed %u: %s\n", failure_count++ ? "" : yaml, seed, failure_message);
    }
    assert_int_equal(failure_count, 0);
}

/* With this seed, the head of a deferred ClusterQueue finds preemption targets when its assignment
 * is recomputed in the middle of a cycle. Few seeds produce that case. */
static void test_deferred_queue_can_preempt_after_reassignment(void **state)
{
    g_autofree char *yaml = generate_kueue_scenario(10799);
    run_scenario(*state, "%s", yaml);
    assert_null(check_optimizations(*state, 0));
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_random_scenarios_satisfy_invariants),
        SIM_TEST(test_deferred_queue_can_preempt_after_reassignment)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
