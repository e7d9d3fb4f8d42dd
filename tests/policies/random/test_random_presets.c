/* Property tests of the presets that are not staged policies, on random scenarios. The first
 * failure prints its scenario. See seeds.h for selecting seeds. */
#include "tests/policies/random/invariants_consistency.h"
#include "tests/policies/random/invariants_limits.h"
#include "tests/policies/random/invariants_placement.h"
#include "tests/policies/random/invariants_work.h"
#include "tests/policies/random/limit_queries.h"
#include "tests/policies/random/random_scenario.h"
#include "tests/policies/random/record_queries.h"
#include "tests/policies/random/seeds.h"

constexpr uint32_t SEEDS_PER_VARIANT = 120; /* in each round */
/* Run:ai does not preempt a job of this priority or higher. */
constexpr int RUNAI_NON_PREEMPTIBLE_PRIORITY = 100;
/* How long after a preemption the preemptor may start. */
constexpr Millis MAX_PREEMPTION_DELAY = 3 * MINUTE;

/* Bit flags that select the invariants for a policy. */
typedef enum : uint16_t {
    /* Pods are scheduled individually. Only priority decides preemption, and locality is ignored.
     */
    SCHEDULES_PODS = 1 << 0,
    /* No team's usage exceeds its quota. */
    HARD_QUOTA = 1 << 1,
    /* No team's non-preemptible usage exceeds its quota, and another team preempts its jobs only
     * while it is borrowing. */
    GUARANTEED_QUOTA = 1 << 2,
    /* A pending job that fits starts, unless a limit blocks it. */
    WORK_CONSERVING = 1 << 3,
    /* Within a team, a preemptor has a higher priority than its victim. */
    PRIORITY_WITHIN_TEAM = 1 << 4,
    /* No whole job is preempted. */
    NO_JOB_PREEMPTION = 1 << 5,
    /* With WORK_CONSERVING: a job also starts if it fits by preempting lower priorities. */
    ALWAYS_PREEMPTS = 1 << 6,
    /* The policy's rules permit endless preemption loops. */
    MAY_LIVELOCK = 1 << 7,
    /* With WORK_CONSERVING: a job that fits may stay pending behind one that fragmentation blocks.
     */
    RESERVES_FOR_BLOCKED_JOB = 1 << 8,
} PresetProperties;

typedef struct {
    const char *policy;
    PresetProperties properties;
} PresetVariant;

constexpr PresetProperties RUNAI_PROPERTIES =
    GUARANTEED_QUOTA | WORK_CONSERVING | PRIORITY_WITHIN_TEAM;

static const PresetVariant VARIANTS[] = {
    {"kubernetes", SCHEDULES_PODS | HARD_QUOTA},
    {"{kubernetes: {quotas: false, notice: 0}}",
     SCHEDULES_PODS | WORK_CONSERVING | ALWAYS_PREEMPTS},
    {"{kubernetes: {quotas: false, scoring: most-allocated}}",
     SCHEDULES_PODS | WORK_CONSERVING | ALWAYS_PREEMPTS},
    {"{kubernetes: {gang_timeout: 400, interleave: false}}", SCHEDULES_PODS | HARD_QUOTA},
    {"{kubernetes: {quotas: false, preemption: false}}",
     SCHEDULES_PODS | WORK_CONSERVING | NO_JOB_PREEMPTION},
    {"volcano", 0},
    {"{volcano: {reclaim: pods, preempt: pods}}", NO_JOB_PREEMPTION},
    {"{volcano: {plugin: capacity, preempt: gangs, notice: 0}}", PRIORITY_WITHIN_TEAM},
    {"{volcano: {plugin: capacity, queues: {t1: {priority: 1, reclaimable: false}}}}", 0},
    {"{runai: {window: 2000, review: 200}}", RUNAI_PROPERTIES},
    {"{runai: {history: 0, notice: 0}}", RUNAI_PROPERTIES | MAY_LIVELOCK},
    {"{runai: {history: 0, reclaim_min_runtime: 100, preempt_min_runtime: 50, "
     "queues: {t0: {priority: 1}}}}",
     RUNAI_PROPERTIES},
    {"srtf", WORK_CONSERVING | RESERVES_FOR_BLOCKED_JOB},
    {"{srtf: {notice: 0}}", WORK_CONSERVING | RESERVES_FOR_BLOCKED_JOB},
    {"{tiresias: {threshold: 0.1, levels: 3, growth: 4}}",
     WORK_CONSERVING | RESERVES_FOR_BLOCKED_JOB},
    {"{tiresias: {threshold: 0.5, promote: 2, notice: 0}}",
     WORK_CONSERVING | RESERVES_FOR_BLOCKED_JOB},
};

static char *replace_matches(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, nullptr);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, nullptr);
}

/* Returns the random scenario for `seed`, with its staged policy replaced by `variant`. */
static char *generate_preset_scenario(const PresetVariant *variant, uint32_t seed)
{
    g_autofree char *staged_yaml = generate_random_scenario(seed);
    /* These policies may leave a job pending forever. Without `until`, the run would then process
     * timers for years of simulated time. */
    g_autofree char *policy = g_strdup_printf("policy: %s\n%s", variant->policy,
                                              strstr(staged_yaml, "until:") ? "" : "until: 12h\n");
    g_autofree char *yaml = replace_matches(staged_yaml, "^policy:\n(  .*\n)*", policy);
    return variant->properties & SCHEDULES_PODS
               ? replace_matches(yaml, ", locality(_wait)?: \\w+", "")
               : g_steal_pointer(&yaml);
}

static bool is_non_preemptible(const SimFixture *fixture, JobId job)
{
    return !get_job_class(fixture, job)->preemptible ||
           get_job(fixture, job)->priority >= RUNAI_NON_PREEMPTIBLE_PRIORITY;
}

/* Returns whether the usage at `time` plus `extra_gpus` exceeds the quota of the job's team or an
 * ancestor. With `only_non_preemptible`, preemptible and terminating jobs are not counted. */
static bool exceeds_quota(const SimFixture *fixture, JobId job, Millis time, int32_t extra_gpus,
                          bool only_non_preemptible)
{
    FOR_EACH_TEAM_TO_ROOT (team, &fixture->scenario, get_job(fixture, job)->team) {
        int32_t gpus = extra_gpus;
        FOR_EACH (attempt, fixture->record.attempts)
            if (is_attempt_running(attempt, time) &&
                is_job_in_subtree(fixture, attempt->job, team) &&
                (!only_non_preemptible || (is_non_preemptible(fixture, attempt->job) &&
                                           !is_attempt_terminating(attempt, time))))
                gpus += attempt->gpus;
        if (gpus > team_get_limit(&fixture->scenario, team, LIMIT_QUOTA, time, nullptr))
            return true;
    }
    return false;
}

/* HARD_QUOTA, and the usage bound of GUARANTEED_QUOTA, hold at the start of `attempt`. */
static const char *check_quota(const SimFixture *fixture, PresetProperties properties,
                               const Attempt *attempt)
{
    /* Kubernetes checks the quota when a pod is created, so a pod may start after a reduction. */
    if ((properties & HARD_QUOTA) && !have_nodes_or_limits_changed(fixture, 0, attempt->start) &&
        exceeds_quota(fixture, attempt->job, attempt->start, 0, false))
        return "a team exceeds its quota";
    if ((properties & GUARANTEED_QUOTA) && is_non_preemptible(fixture, attempt->job) &&
        !find_attempt_before_resize(fixture, attempt) && attempt->end > attempt->start &&
        exceeds_quota(fixture, attempt->job, attempt->start, 0, true))
        return "a non-preemptible job borrows quota";
    return nullptr;
}

/* Returns false only if `victim_team` and its ancestors were within their quotas and ceilings at
 * `time`. The record does not order events with the same timestamp, so the usage includes every
 * attempt that ends at `time` or starts within MAX_PREEMPTION_DELAY of it. */
static bool may_have_borrowed(const SimFixture *fixture, int32_t victim_team, Millis time)
{
    /* A team's usage also includes GPUs that it is to receive from terminating jobs, and the record
     * does not identify those. */
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->start < time && attempt->notice_time < time &&
            is_attempt_terminating(attempt, time))
            return true;
    FOR_EACH_TEAM_TO_ROOT (team, &fixture->scenario, victim_team) {
        double gpus = 0;
        FOR_EACH (attempt, fixture->record.attempts)
            if (attempt->start <= time + MAX_PREEMPTION_DELAY && time <= attempt->end &&
                is_job_in_subtree(fixture, attempt->job, team))
                gpus += attempt->gpus;
        if (gpus > team_get_limit(&fixture->scenario, team, LIMIT_QUOTA, time, nullptr) ||
            gpus > team_get_limit(&fixture->scenario, team, LIMIT_CEILING, time, nullptr))
            return true;
    }
    return have_nodes_or_limits_changed(fixture, -1, time);
}

/* The preemption of `victim` satisfies `properties` and, except under SCHEDULES_PODS, the settings
 * `preemptible`, `evicted_by` and `protected`. */
static const char *check_preemption(const SimFixture *fixture, PresetProperties properties,
                                    const Attempt *victim)
{
    const Job *job = get_job(fixture, victim->job),
              *preemptor = get_job(fixture, victim->preemptor);
    if (properties & NO_JOB_PREEMPTION)
        return "a job was preempted under a policy that preempts no whole jobs";
    bool requires_higher_priority =
        (properties & SCHEDULES_PODS) ||
        ((properties & PRIORITY_WITHIN_TEAM) && job->team == preemptor->team);
    if (requires_higher_priority && job->priority >= preemptor->priority)
        return "a job was preempted by one of equal or lower priority";
    if (properties & SCHEDULES_PODS)
        return nullptr;
    if (!is_preemptible_by(fixture, victim->job, victim->preemptor))
        return "a job was preempted although its class forbids that preemptor";
    if (was_preempted_while_protected(fixture, victim))
        return "a job was preempted within its protected run time";
    return (properties & GUARANTEED_QUOTA) && job->team != preemptor->team &&
                   !may_have_borrowed(fixture, job->team, victim->notice_time)
               ? "a job within its team's quota was preempted by another team"
               : nullptr;
}

static bool has_equal_or_higher_priority(const SimFixture *fixture, const Attempt *attempt,
                                         JobId pending_job, Millis)
{
    return get_job(fixture, attempt->job)->priority >= get_job(fixture, pending_job)->priority;
}

/* Returns whether idle GPUs may be reserved for a job at `time`, because a job is terminating or a
 * gang is partially placed. */
static bool may_have_reserved_gpus(const SimFixture *fixture, Millis time)
{
    FOR_EACH (attempt, fixture->record.attempts)
        if (is_attempt_terminating(attempt, time))
            return true;
    FOR_EACH (standby, fixture->record.standbys)
        if (standby->start <= time && time < standby->end)
            return true;
    return false;
}

/* A change of nodes or limits also counts, because an event can introduce a ceiling. */
static bool may_have_ceilings(const SimFixture *fixture)
{
    for (int32_t job_class = 0; job_class < fixture->scenario.classes.count; job_class++)
        if (class_get_max_limit(&fixture->scenario, job_class, LIMIT_CEILING) < UNLIMITED)
            return true;
    g_autofree char *teams_yaml = config_to_yaml(config_get(fixture->config, "teams"));
    return strstr(teams_yaml, "ceiling") || strstr(teams_yaml, "users") ||
           have_nodes_or_limits_changed(fixture, 0, NEVER);
}

/* Returns whether a job is pending at `time` that has no placement, although the cluster has enough
 * unallocated GPUs. */
static bool has_fragmentation_blocked_job(const SimFixture *fixture, Millis time)
{
    int64_t free_gpus = fixture->scenario.cluster.gpus;
    FOR_EACH (attempt, fixture->record.attempts)
        if (is_attempt_running(attempt, time))
            free_gpus -= attempt->gpus;
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++)
        if (is_job_pending(fixture, job, time) && get_min_gpus(fixture, job) <= free_gpus &&
            !job_fits_nodes(fixture, job, time, nullptr))
            return true;
    return false;
}

/* No job that is pending at `time` both fits and is within all limits. */
static const char *check_work_conservation(const SimFixture *fixture, PresetProperties properties,
                                           Millis time)
{
    if (time >= fixture->record.end || may_have_reserved_gpus(fixture, time) ||
        ((properties & RESERVES_FOR_BLOCKED_JOB) && has_fragmentation_blocked_job(fixture, time)))
        return nullptr;
    BlockerFilter *is_blocker =
        properties & ALWAYS_PREEMPTS ? has_equal_or_higher_priority : nullptr;
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++) {
        int32_t gpus = get_min_gpus(fixture, job);
        if (is_job_pending(fixture, job, time) && job_fits_nodes(fixture, job, time, is_blocker) &&
            !find_violated_limit(fixture, job, time, gpus) &&
            !((properties & GUARANTEED_QUOTA) && is_non_preemptible(fixture, job) &&
              exceeds_quota(fixture, job, time, gpus, true))) {
            g_printerr("job %d at %g s\n", job, to_seconds(time));
            return "a job is pending although it fits and no limit blocks it";
        }
    }
    return nullptr;
}

/* Each of `properties` holds. Work conservation is checked at every arrival and attempt end. */
static const char *check_preset_properties(const SimFixture *fixture, PresetProperties properties)
{
    /* Under Kubernetes, pending pods count against a ceiling, but the record does not list them. */
    bool is_work_conserving = (properties & WORK_CONSERVING) &&
                              !((properties & SCHEDULES_PODS) && may_have_ceilings(fixture));
    const char *violation = nullptr;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (!violation)
            violation = check_quota(fixture, properties, attempt);
        if (!violation && attempt->preemptor != NONE)
            violation = check_preemption(fixture, properties, attempt);
        if (!violation && is_work_conserving)
            violation = check_work_conservation(fixture, properties, attempt->end);
    }
    FOR_EACH (job, fixture->scenario.trace.jobs)
        if (!violation && is_work_conserving)
            violation = check_work_conservation(fixture, properties, job->eligible_time);
    return violation;
}

static const char *check_all_invariants(const SimFixture *fixture, PresetProperties properties)
{
    static InvariantCheck *const CHECKS[] = {check_placement_invariants, check_limit_invariants,
                                             check_work_invariants,      check_bin_invariants,
                                             check_team_wait_invariants, check_traced_rerun};
    if (fixture->record.stop_reason == STOP_LIVELOCK)
        return properties & MAY_LIVELOCK ? nullptr : "the run ended in a livelock";
    const char *violation = run_invariant_checks(fixture, CHECKS, G_N_ELEMENTS(CHECKS));
    return violation ? violation : check_preset_properties(fixture, properties);
}

static void test_preset_variants_satisfy_invariants(void **state)
{
    int failure_count = 0;
    SeedRange seeds = get_seed_range(SEEDS_PER_VARIANT * G_N_ELEMENTS(VARIANTS), 1);
    for (uint32_t seed = seeds.first_seed; seed < seeds.end_seed; seed++) {
        const PresetVariant *variant = &VARIANTS[seed % G_N_ELEMENTS(VARIANTS)];
        g_autofree char *yaml = generate_preset_scenario(variant, seed);
        run_scenario(*state, "%s", yaml);
        const char *violation = check_all_invariants(*state, variant->properties);
        if (violation)
            g_printerr("%sseed %u, %s: %s\n", failure_count++ ? "" : yaml, seed, variant->policy,
                       violation);
    }
    assert_int_equal(failure_count, 0);
}

int main()
{
    const struct CMUnitTest tests[] = {SIM_TEST(test_preset_variants_satisfy_invariants)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
