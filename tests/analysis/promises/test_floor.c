/* The `floor` promise: directed cases, and a comparison with a brute-force reference. */
#include "sim/model/placement_request.h"
#include "tests/analysis/promises/promise_fixture.h"
#include "tests/policies/random/random_scenario.h"

#define TEAM_A_FLOOR "floor: {team: a, gpus: 8, within: 5m}"

static void test_floor_is_broken_by_wait_beyond_deadline(void **state)
{
    const PromiseResult *result =
        assert_verdict(state, CONTENDED, TEAM_A_FLOOR, VERDICT_BROKEN, 900);
    assert_int_equal(result->witness.job, 1);
    assert_int_equal(result->witness.start_time, 100 * SECOND);
    assert_int_equal(result->witness.end_time, 1000 * SECOND);
    assert_int_equal(result->witness.blocking_job_count, 1);
    assert_int_equal(result->witness.blocking_jobs[0], 0);
    assert_string_equal(result->sentence,
                        "Job late (a, 8 GPUs) was pending for 15 min from 0:01:40, although "
                        "it fit within the floor of 8 GPUs; the promise allows "
                        "5 min.");
    assert_verdict(state, CONTENDED, "floor: {class: training, gpus: 100%, within: 899}",
                   VERDICT_BROKEN, 900);
}

static void test_floor_holds_for_wait_up_to_deadline(void **state)
{
    assert_verdict(state, CONTENDED, "floor: {team: a, gpus: 8, within: 900}", VERDICT_HELD, 900);
    assert_verdict(state, CONTENDED NOTICE_POLICY(180), TEAM_A_FLOOR, VERDICT_HELD, 60);
    assert_verdict(state, CONTENDED REQUEUE_POLICY, TEAM_A_FLOOR, VERDICT_HELD, 0);
}

static void test_floor_reserved_against_pending_job_is_exercised(void **state)
{
    assert_verdict(state, CONTENDED "teams: {a: {floor: 8}}\n", "floor: {team: a}", VERDICT_HELD,
                   0);
}

static void test_floor_is_not_exercised_without_contention_or_fitting_job(void **state)
{
    assert_verdict(state, UNCONTENDED, TEAM_A_FLOOR, VERDICT_NOT_EXERCISED, NAN);
    assert_verdict(state, CONTENDED, "floor: {team: a, gpus: 7}", VERDICT_NOT_EXERCISED, NAN);
}

#define WITH_RUNNING_JOB(team)                                                                     \
    "cluster: 2\ntrace: {jobs: [" LONG_JOB ", {team: " team                                        \
    ", submit: 0, duration: 400, gpus: 4}, "                                                       \
    "{team: b, submit: 0, duration: 1000, gpus: 4}, " LATE_JOB "]}\n"

static void test_subtree_allocation_counts_against_floor(void **state)
{
    assert_verdict(state, WITH_RUNNING_JOB("a"), TEAM_A_FLOOR, VERDICT_BROKEN, 600);
    assert_verdict(state,
                   WITH_RUNNING_JOB("c") "teams: {org: {}, a: {parent: org}, c: {parent: org}}\n",
                   "floor: {team: org, gpus: 8}", VERDICT_BROKEN, 600);
}

static void test_job_blocked_by_same_team_fragmentation_is_not_entitled(void **state)
{
    assert_verdict(state,
                   "cluster: 2\npolicy: {placement: spread}\ntrace: {jobs: [" LATE_JOB
                   ", {team: a, submit: 0, duration: 900, gpus: 2, nodes: 2}]}\n",
                   "floor: {team: a, gpus: 16}", VERDICT_NOT_EXERCISED, NAN);
}

static void test_entitled_time_excludes_outage_of_all_nodes(void **state)
{
    assert_verdict(state, CONTENDED "events: [{at: 50, drain: 1, for: 750}]\n", TEAM_A_FLOOR,
                   VERDICT_HELD, 200);
}

static void test_entitlement_ends_when_schedule_lowers_floor(void **state)
{
    /* The floor is removed during the run, so that the policy does not enforce it. */
    PromiseFixture *fixture = *state;
    promise_fixture_load(fixture, CONTENDED "teams: {a: {floor: {00:05-00:12: 8, else: 0}}}\n"
                                            "promises: [floor: {team: a, within: 5m}]\n");
    Team *team = fixture->simulation.scenario.teams.data;
    ValueSchedule *floor_schedule = g_steal_pointer(&team->limit_schedules[LIMIT_FLOOR]);
    promise_fixture_run(fixture);
    team->limit_schedules[LIMIT_FLOOR] = floor_schedule;
    const PromiseResult *result = promise_fixture_check(fixture, PROMISE_FLOOR);
    assert_int_equal(result->witness.start_time, 5 * MINUTE);
    assert_int_equal(result->witness.end_time, 12 * MINUTE);
}

static void test_job_blocked_by_window_or_hard_budget_is_not_eligible(void **state)
{
    assert_verdict(state, CONTENDED "classes: {training: {window: 00:15-06:00}}\n", TEAM_A_FLOOR,
                   VERDICT_HELD, 100);
    /* The first job of team a exhausts the budget. The second is eligible at 3600 s, and starts at
     * 3700 s. */
    assert_verdict(state,
                   "cluster: 1\nteams: {a: {budget: {gpu_hours: 0.1, per: 1h, hard: true}}}\n"
                   "trace: {jobs: [{team: a, submit: 0, duration: 50, gpus: 8}, "
                   "{team: b, submit: 50, duration: 3650, gpus: 8}, " LATE_JOB "]}\n",
                   TEAM_A_FLOOR, VERDICT_HELD, 100);
}

#define WITH_CLASS_CEILING                                                                         \
    "cluster: 2\nteams: {a: {floor: 16}}\nclasses: {training: {ceiling: 8}}\n"                     \
    "trace: {jobs: [{team: a, class: training, submit: 0, duration: 500, gpus: 8}, " LATE_JOB      \
    "]}\n"

static void test_ceiling_overrides_team_floor_but_not_explicit_gpu_count(void **state)
{
    assert_verdict(state, WITH_CLASS_CEILING, "floor: {team: a}", VERDICT_NOT_EXERCISED, NAN);
    assert_verdict(state, WITH_CLASS_CEILING, "floor: {team: a, gpus: 16}", VERDICT_BROKEN, 400);
}

/* `big` is overdue from 110 s, and starts at 1000 s. The job that arrives at 120 s yields to it. */
#define WITH_YIELDING_JOB                                                                          \
    "cluster: 1\nteams: {a: {floor: 4}}\npolicy: {starvation: {max_wait: 100}}\n"                  \
    "trace: {jobs: [{team: a, submit: 0, duration: 1000, gpus: 1}, "                               \
    "{id: big, team: a, submit: 10, duration: 50, gpus: 8}, "                                      \
    "{team: a, submit: 120, duration: 50, gpus: 1}]}\n"

static void test_yielding_job_is_exempt_from_team_floor_but_not_explicit_gpu_count(void **state)
{
    assert_verdict(state, WITH_YIELDING_JOB, "floor: {team: a}", VERDICT_NOT_EXERCISED, NAN);
    assert_verdict(state, WITH_YIELDING_JOB, "floor: {team: a, gpus: 4}", VERDICT_BROKEN, 880);
}

static void test_never_started_job_has_infinite_wait_unless_run_is_truncated(void **state)
{
    assert_verdict(state, CONTENDED "policy: static-quota\nteams: {a: {quota: 4}}\n", TEAM_A_FLOOR,
                   VERDICT_BROKEN, INFINITY);
    assert_verdict(state, CONTENDED "until: 300\n", TEAM_A_FLOOR, VERDICT_HELD, 200);
}

/* The reference implementation, which re-evaluates each job of team 0 at every event time. */

static bool is_node_up(const Simulation *simulation, int32_t node, Millis time)
{
    FOR_EACH (outage, simulation->record.outages)
        if (outage->node == node && outage->start <= time &&
            (outage->end == UNSET || time < outage->end))
            return false;
    return simulation->scenario.cluster.nodes.data[node].join_time <= time;
}

static bool is_job_entitled(const Simulation *simulation, JobId id, int32_t floor_gpus, Millis time)
{
    const Scenario *scenario = &simulation->scenario;
    const Job *job = &scenario->trace.jobs.data[id];
    const JobResult *job_result = &simulation->record.job_results[id];
    if (time < job->eligible_time || (job_result->end != UNSET && time >= job_result->end) ||
        job_result->obstacle == OBSTACLE_CEILING)
        return false;
    int32_t team_gpus_by_node[16] = {};
    FOR_EACH (placement, simulation->record.placements) {
        const Attempt *attempt = &simulation->record.attempts.data[placement->attempt];
        if (time < attempt->start || time >= attempt->end ||
            scenario->trace.jobs.data[attempt->job].team != job->team)
            continue;
        if (attempt->job == id)
            return false;
        floor_gpus -= placement->gpus;
        team_gpus_by_node[placement->node] += placement->gpus;
    }
    PlacementRequest request;
    FOR_EACH (zone, scenario->teams.data[job->team].zones) {
        if (job_get_min_gpus(scenario, job) > floor_gpus ||
            !placement_request_init(scenario, job, *zone, &request))
            continue;
        int32_t chunk_count = 0, remainder_node_count = 0;
        FOR_EACH (node, scenario->cluster.zones.data[*zone].nodes) {
            Resources free_resources = cluster_get_node_size(&scenario->cluster, *node);
            free_resources.gpus = is_node_up(simulation, *node, time)
                                      ? free_resources.gpus - team_gpus_by_node[*node]
                                      : 0;
            chunk_count += placement_count_chunks(&request, free_resources);
            remainder_node_count += free_resources.gpus >= request.remainder.gpus;
        }
        if (chunk_count >= request.chunk_count &&
            (!request.remainder.gpus || remainder_node_count > request.chunk_count))
            return true;
    }
    return false;
}

static Millis get_earliest_future_time(Millis next_time, Millis candidate_time, Millis now)
{
    return candidate_time > now ? MIN(next_time, candidate_time) : next_time;
}

static Millis find_next_event_time(const Simulation *simulation, Millis now)
{
    Millis next_time = NEVER;
    FOR_EACH (job, simulation->scenario.trace.jobs)
        next_time = get_earliest_future_time(next_time, job->eligible_time, now);
    FOR_EACH (attempt, simulation->record.attempts)
        next_time = get_earliest_future_time(
            get_earliest_future_time(next_time, attempt->start, now), attempt->end, now);
    FOR_EACH (outage, simulation->record.outages)
        next_time = get_earliest_future_time(
            get_earliest_future_time(next_time, outage->start, now), outage->end, now);
    FOR_EACH (node, simulation->scenario.cluster.nodes)
        next_time = get_earliest_future_time(next_time, node->join_time, now);
    return next_time;
}

static double find_max_entitled_seconds(const Simulation *simulation, int32_t floor_gpus)
{
    double max_seconds = 0;
    for (JobId job = 0; job < simulation->scenario.trace.jobs.count; job++) {
        Millis entitled_since = 0;
        for (Millis now = 0, next_time;
             simulation->scenario.trace.jobs.data[job].team == 0 && now < NEVER; now = next_time) {
            next_time = find_next_event_time(simulation, now);
            if (!is_job_entitled(simulation, job, floor_gpus, now))
                entitled_since = next_time;
            else
                max_seconds =
                    fmax(max_seconds,
                         next_time == NEVER ? INFINITY : to_seconds(next_time - entitled_since));
        }
    }
    return max_seconds;
}

static void test_checker_matches_reference_implementation(void **state)
{
    /* Scenario features that the reference does not implement. */
    const char *const unsupported_keys[] = {"cpus",   "locality", "window", "budget",
                                            "parent", "service",  "until"};
    PromiseFixture *fixture = *state;
    int32_t nonzero_wait_count = 0;
    for (uint32_t seed = 0; seed < 5000; seed++) {
        int32_t floor_gpus = 4 + (int32_t)seed % 24;
        g_autofree char *scenario = generate_random_scenario(seed);
        bool is_supported = true;
        for (size_t i = 0; i < G_N_ELEMENTS(unsupported_keys); i++)
            is_supported &= !strstr(scenario, unsupported_keys[i]);
        if (!is_supported)
            continue;
        g_autofree char *yaml =
            g_strdup_printf("%spromises: [floor: {team: t0, gpus: %d}]\n", scenario, floor_gpus);
        promise_fixture_load(fixture, yaml);
        promise_fixture_run(fixture);
        double worst_wait_seconds =
            fmax(promise_fixture_check(fixture, PROMISE_FLOOR)->worst_value, 0);
        if (fixture->simulation.record.stop_reason == STOP_DRAINED &&
            worst_wait_seconds != find_max_entitled_seconds(&fixture->simulation, floor_gpus))
            fail_msg("seed %u: the worst wait is %g s, but the reference computes %g s", seed,
                     worst_wait_seconds,
                     find_max_entitled_seconds(&fixture->simulation, floor_gpus));
        nonzero_wait_count += worst_wait_seconds > 0;
    }
    assert_true(nonzero_wait_count > 30);
}

int main()
{
    const struct CMUnitTest tests[] = {
        PROMISE_TEST(test_floor_is_broken_by_wait_beyond_deadline),
        PROMISE_TEST(test_floor_holds_for_wait_up_to_deadline),
        PROMISE_TEST(test_floor_reserved_against_pending_job_is_exercised),
        PROMISE_TEST(test_floor_is_not_exercised_without_contention_or_fitting_job),
        PROMISE_TEST(test_subtree_allocation_counts_against_floor),
        PROMISE_TEST(test_job_blocked_by_same_team_fragmentation_is_not_entitled),
        PROMISE_TEST(test_entitled_time_excludes_outage_of_all_nodes),
        PROMISE_TEST(test_entitlement_ends_when_schedule_lowers_floor),
        PROMISE_TEST(test_job_blocked_by_window_or_hard_budget_is_not_eligible),
        PROMISE_TEST(test_ceiling_overrides_team_floor_but_not_explicit_gpu_count),
        PROMISE_TEST(test_yielding_job_is_exempt_from_team_floor_but_not_explicit_gpu_count),
        PROMISE_TEST(test_never_started_job_has_infinite_wait_unless_run_is_truncated),
        PROMISE_TEST(test_checker_matches_reference_implementation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
