/* Property tests of the staged policies: every combination of modules, on random scenarios. The
 * first failure prints its scenario. See seeds.h for selecting seeds. A command-line argument such
 * as "*reference*" selects tests by name. */
#include "sim/output/hdf5/result_file.h"
#include "tests/policies/random/invariants_consistency.h"
#include "tests/policies/random/invariants_floors.h"
#include "tests/policies/random/invariants_limits.h"
#include "tests/policies/random/invariants_placement.h"
#include "tests/policies/random/invariants_preemption.h"
#include "tests/policies/random/invariants_work.h"
#include "tests/policies/random/random_backlog.h"
#include "tests/policies/random/random_floors.h"
#include "tests/policies/random/random_policy.h"
#include "tests/policies/random/random_scenario.h"
#include "tests/policies/random/record_queries.h"
#include "tests/policies/random/seeds.h"
#include "tests/reference/reference_scheduler.h"

#include <glib/gstdio.h>

constexpr uint32_t FLOOR_SEEDS_PER_ROUND = 1000;

/* A round has one seed for each combination of modules. */
static uint32_t get_seed_count(uint32_t default_round_count)
{
    return count_module_combinations() * get_env_int("RANDOM_ROUNDS", default_round_count);
}

static void print_attempts(const Record *record)
{
    FOR_EACH (attempt, record->attempts)
        g_printerr("%d:%d@%g-%g<%d ", attempt->job, attempt->gpus, to_seconds(attempt->start),
                   to_seconds(attempt->end), attempt->preemptor);
    g_printerr("(job:GPUs@start-end<preemptor)\n");
}

static void assert_holds_for_seeds(SimFixture *fixture, char *(*generate_scenario)(uint32_t seed),
                                   SeedRange seeds, InvariantCheck *check)
{
    int failure_count = 0;
    for (uint32_t seed = seeds.first_seed; seed < seeds.end_seed; seed++) {
        g_autofree char *yaml = generate_scenario(seed);
        run_scenario(fixture, "%s", yaml);
        const char *violation = check(fixture);
        if (violation && g_getenv("RANDOM_SEED"))
            print_attempts(&fixture->record);
        if (violation)
            g_printerr("%sseed %u (%d jobs): %s\n", failure_count++ ? "" : yaml, seed,
                       fixture->scenario.trace.jobs.count, violation);
    }
    assert_int_equal(failure_count, 0);
}

static void assert_holds_for_all_combinations(SimFixture *fixture, uint32_t default_round_count,
                                              InvariantCheck *check)
{
    SeedRange seeds = get_seed_range(count_module_combinations(), default_round_count);
    assert_holds_for_seeds(fixture, generate_random_scenario, seeds, check);
}

static const char *check_all_invariants(const SimFixture *fixture)
{
    static InvariantCheck *const CHECKS[] = {
        check_placement_invariants, check_limit_invariants,      check_work_invariants,
        check_liveness_invariants,  check_no_preemption_loops,   check_floor_invariants,
        check_bin_invariants,       check_preemption_invariants, check_team_wait_invariants,
        check_conflict_invariants};
    return run_invariant_checks(fixture, CHECKS, G_N_ELEMENTS(CHECKS));
}

/* The unoptimized reference scheduler produces the same schedule. */
static const char *check_against_reference(const SimFixture *fixture)
{
    g_auto(Record) reference_record = {};
    Error error;
    if (!engine_run(&fixture->scenario, &REFERENCE_SCHEDULER, get_staged_policy(fixture),
                    &reference_record, &error))
        fail_msg("%s", error.message);
    const char *violation = check_same_schedule(&fixture->record, &reference_record);
    if (violation && g_getenv("RANDOM_SEED"))
        print_attempts(&reference_record);
    return violation;
}

static void test_record_satisfies_all_invariants(void **state)
{
    assert_holds_for_all_combinations(*state, 4, check_all_invariants);
}

static void test_schedule_matches_reference(void **state)
{
    assert_holds_for_all_combinations(*state, 1, check_against_reference);
}

static void test_competing_floors_satisfy_all_invariants(void **state)
{
    assert_holds_for_seeds(*state, generate_floor_scenario,
                           get_seed_range(FLOOR_SEEDS_PER_ROUND, 4), check_all_invariants);
}

static void test_competing_floors_match_reference(void **state)
{
    assert_holds_for_seeds(*state, generate_floor_scenario,
                           get_seed_range(FLOOR_SEEDS_PER_ROUND, 1), check_against_reference);
}

/* Unlike the small random scenarios, these have deep queues, and many equivalence classes with the
 * same resource request. */
static void test_schedule_matches_reference_under_overload(void **state)
{
    static const char *const POLICIES[] = {
        "fair-share",
        "cohort",
        "preempt",
        "static-quota",
        "{backfill: easy}",
        "{backfill: {conservative: {depth: 6}}}",
        "{order: {fair-share: {half_life: 2h, user: 3}}, backfill: {conservative: {depth: 4}}}",
        "{preset: preempt, backfill: {conservative: {depth: 3}}}"};
    static const char *const CLUSTERS[] = {"{nodes: 6}", "{nodes: 1, gpus_per_node: 48}"};
    for (uint32_t round = 0; round < get_env_int("RANDOM_ROUNDS", 1); round++)
        for (size_t i = 0; i < G_N_ELEMENTS(POLICIES) * G_N_ELEMENTS(CLUSTERS); i++) {
            const char *cluster = CLUSTERS[i % G_N_ELEMENTS(CLUSTERS)],
                       *policy = POLICIES[i / G_N_ELEMENTS(CLUSTERS)];
            run_scenario(
                *state,
                "{cluster: %s, policy: %s, seed: %zu, teams: {team01: {quota: 16, floor: %d}}, "
                "trace: {generate: {jobs: 120, teams: 6, users: 2, load: 3, overestimate: 3, "
                "duration: {median: 20m, sigma: 1}, sizes: {1: 6, 2: 2, 4: 2, 8: 2, 12: 1, 16: 1}, "
                "classes: {serving: 1, training: 3, interactive: 3, batch: 6}}}}",
                cluster, policy, (size_t)round * 100 + i, round % 2 ? 8 : 0);
            const char *violation = check_against_reference(*state);
            if (violation)
                fail_msg("%s on %s, round %u: %s", policy, cluster, round, violation);
        }
}

static void test_backlog_with_many_priorities_matches_reference(void **state)
{
    SeedRange seeds = get_seed_range(12, 1);
    assert_holds_for_seeds(*state, generate_backlog_scenario, seeds, check_against_reference);
    assert_holds_for_seeds(*state, generate_backlog_scenario, seeds, check_team_wait_invariants);
    assert_holds_for_seeds(*state, generate_backlog_scenario, seeds, check_traced_rerun);
}

static void test_tracing_preserves_schedule_and_covers_pending_intervals(void **state)
{
    assert_holds_for_all_combinations(*state, 1, check_traced_rerun);
}

static void test_warn_only_schedule_equals_schedule_without_preemption(void **state)
{
    g_autoptr(GRegex) warn_only_regex = g_regex_new("preemption: .*warn_only.*", 0, 0, nullptr);
    SimFixture *fixture = *state, baseline = {};
    int warning_count = 0;
    for (uint32_t seed = 0; seed < get_seed_count(2); seed++) {
        g_autofree char *yaml = generate_random_scenario(seed);
        g_autofree char *baseline_yaml =
            g_regex_replace_literal(warn_only_regex, yaml, -1, 0, "preemption: none", 0, nullptr);
        if (g_str_equal(yaml, baseline_yaml))
            continue;
        run_scenario(fixture, "%s", yaml);
        run_scenario(&baseline, "%s", baseline_yaml);
        const char *violation = check_same_schedule(&fixture->record, &baseline.record);
        if (violation)
            fail_msg("seed %u: %s", seed, violation);
        warning_count += fixture->record.dry_run_preemptions.count;
    }
    sim_fixture_clear(&baseline);
    assert_true(warning_count > 0);
}

/* Returns the contents of the run's HDF5 result file. */
static GBytes *serialize_results(const SimFixture *fixture)
{
    g_autofree char *directory = g_dir_make_tmp("clustersim-XXXXXX", nullptr);
    g_autofree char *path = g_build_filename(directory, "run.h5", nullptr);
    g_autofree char *yaml = config_to_yaml(fixture->config);
    Error error;
    char *bytes;
    gsize size;
    assert_true(result_file_write(path, &fixture->scenario, yaml, &fixture->record,
                                  &fixture->results, (AccessLimit){}, &error));
    assert_true(g_file_get_contents(path, &bytes, &size, nullptr));
    g_remove(path);
    g_rmdir(directory);
    return g_bytes_new_take(bytes, size);
}

static void test_rerun_writes_identical_result_file(void **state)
{
    /* Writing files is slow, so the seeds are sampled. The stride is coprime with each stage's
     * module count, so that the sample includes every module. */
    constexpr uint32_t SEED_STRIDE = 61;
    SimFixture rerun = {};
    for (uint32_t seed = 0; seed < get_seed_count(2); seed += SEED_STRIDE) {
        g_autofree char *yaml = generate_random_scenario(seed);
        run_scenario(*state, "%s", yaml);
        run_scenario(&rerun, "%s", yaml);
        g_autoptr(GBytes) first_bytes = serialize_results(*state);
        g_autoptr(GBytes) rerun_bytes = serialize_results(&rerun);
        assert_true(g_bytes_equal(first_bytes, rerun_bytes));
    }
    sim_fixture_clear(&rerun);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_record_satisfies_all_invariants),
        SIM_TEST(test_schedule_matches_reference),
        SIM_TEST(test_competing_floors_satisfy_all_invariants),
        SIM_TEST(test_competing_floors_match_reference),
        SIM_TEST(test_schedule_matches_reference_under_overload),
        SIM_TEST(test_backlog_with_many_priorities_matches_reference),
        SIM_TEST(test_tracing_preserves_schedule_and_covers_pending_intervals),
        SIM_TEST(test_warn_only_schedule_equals_schedule_without_preemption),
        SIM_TEST(test_rerun_writes_identical_result_file),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
