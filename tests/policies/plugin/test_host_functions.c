/* Error handling in the two layers of the module interface: the host functions return a status, and
 * the csim_ functions of the C wrapper abort the calling callback. */
#include "policies/plugin/host_actions.h"
#include "policies/plugin/host_queries.h"
#include "policies/plugin/scheduler_adapter.h"
#include "sim/simulation/simulation.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Two jobs, which fit on the node together. */
constexpr char SCENARIO_YAML[] = "{cluster: {nodes: 1}, trace: {jobs: [{submit: 0, duration: 10, "
                                 "gpus: 4}], repeat: {every: 0, times: 2}}}";
constexpr JobId INVALID_JOB = 2;

/* The outcome of the last run. */
static struct {
    char events[256]; /* appended by the callbacks */
    Error error;
    StopReason stop_reason;
    int32_t attempt_count;
} last_run;

static void log_event(const char *event)
{
    g_strlcat(last_run.events, event, sizeof last_run.events);
}

static void log_status(bool is_success)
{
    log_event(is_success ? "true " : "false ");
}

/* Returns whether the run ended without an error. */
static bool run_scheduler(CsimModule descriptor)
{
    last_run = (typeof(last_run)){};
    g_auto(Simulation) simulation = {};
    assert_true(simulation_load(
        &simulation, config_parse_text(SCENARIO_YAML, "test", &last_run.error), &last_run.error));
    descriptor.stage = CSIM_SCHEDULER;
    const LoadedModule module = {.name = "test", .descriptor = &descriptor};
    bool is_success =
        scheduler_adapter_run(&(PluginPolicy){.module = &module}, &simulation.scenario, NONE,
                              &simulation.record, &last_run.error);
    last_run.stop_reason = simulation.record.stop_reason;
    last_run.attempt_count = simulation.record.attempts.count;
    return is_success;
}

static void assert_error_contains(const char *expected_text)
{
    if (!strstr(last_run.error.message, expected_text))
        fail_msg("expected \"%s\" in the error \"%s\"", expected_text, last_run.error.message);
}

/* Host functions */

static void make_two_invalid_calls(void *, ModuleInstance *instance)
{
    int64_t gpus = 0;
    log_status(host_get_job_attribute(instance, INVALID_JOB, CSIM_JOB_GPUS, &gpus));
    log_status(host_fail(instance, "second error"));
    log_status(host_get_job_attribute(instance, 0, CSIM_JOB_GPUS, &gpus));
    assert_int_equal(gpus, 4);
}

static void test_invalid_host_call_returns_false_and_first_error_is_retained(void **)
{
    assert_false(run_scheduler((CsimModule){.schedule = make_two_invalid_calls}));
    assert_string_equal(last_run.events, "false false true ");
    assert_error_contains("job index 2 is out of range [0, 2)");
}

static void start_jobs_around_invalid_call(void *, ModuleInstance *instance)
{
    bool has_started;
    log_status(host_start_job(instance, 0, &has_started));
    log_status(host_start_job(instance, 0, &has_started));
    log_status(host_start_job(instance, 1, &has_started));
    log_status(host_reject_job(instance, 1));
    JobId first_pending_job = NONE;
    assert_true(host_find_next_job(instance, CSIM_WAITING, NONE, &first_pending_job));
    assert_int_equal(first_pending_job, 1);
}

static void test_host_actions_have_no_effect_after_error(void **)
{
    assert_false(run_scheduler((CsimModule){.schedule = start_jobs_around_invalid_call}));
    assert_string_equal(last_run.events, "true false false false ");
    assert_error_contains("is running, not pending");
}

static void halt_then_start_job(void *, ModuleInstance *instance)
{
    bool has_started;
    log_status(host_halt_run(instance, true, nullptr, 0));
    log_status(host_start_job(instance, 0, &has_started));
}

static void test_host_halt_returns_false_without_error(void **)
{
    assert_true(run_scheduler((CsimModule){.schedule = halt_then_start_job}));
    assert_string_equal(last_run.events, "false false ");
    assert_int_equal(last_run.stop_reason, STOP_DEADLOCK);
    assert_int_equal(last_run.attempt_count, 0);
}

/* The C wrapper */

static void query_invalid_job(void *, CsimRun *run)
{
    log_event("before ");
    csim_job(run, INVALID_JOB, CSIM_JOB_GPUS);
    log_event("after ");
}

static void query_job_in_destroy(void *, CsimRun *run)
{
    log_event("destroy ");
    log_status(csim_next(run, CSIM_WAITING, CSIM_NONE) == 0);
}

static void test_invalid_csim_call_aborts_callback_and_destroy_still_runs(void **)
{
    assert_false(run_scheduler(
        (CsimModule){.schedule = query_invalid_job, .destroy = query_job_in_destroy}));
    assert_string_equal(last_run.events, "before destroy true ");
    assert_error_contains("job index 2 is out of range [0, 2)");
}

static void *fail_in_create(CsimRun *run)
{
    csim_fail(run, "create failed");
}

static void test_aborted_create_skips_all_other_callbacks(void **)
{
    assert_false(run_scheduler((CsimModule){
        .create = fail_in_create, .schedule = query_invalid_job, .destroy = query_job_in_destroy}));
    assert_string_equal(last_run.events, "");
    assert_error_contains("create failed");
}

static void fail_in_charged(void *, CsimRun *run, int32_t, int32_t)
{
    log_event("charged ");
    csim_fail(run, "charged failed");
}

static void start_job_with_host_function(void *, ModuleInstance *instance)
{
    bool has_started;
    log_status(host_start_job(instance, 0, &has_started));
}

static void test_abort_of_nested_callback_does_not_unwind_host_function(void **)
{
    assert_false(run_scheduler(
        (CsimModule){.schedule = start_job_with_host_function, .charged = fail_in_charged}));
    assert_string_equal(last_run.events, "charged false ");
    assert_error_contains("charged failed");
}

static void start_job_with_csim_function(void *, CsimRun *run)
{
    log_status(csim_start(run, 0));
}

static void test_abort_of_nested_callback_also_aborts_outer_c_callback(void **)
{
    assert_false(run_scheduler(
        (CsimModule){.schedule = start_job_with_csim_function, .charged = fail_in_charged}));
    assert_string_equal(last_run.events, "charged ");
    assert_error_contains("charged failed");
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_invalid_host_call_returns_false_and_first_error_is_retained),
        cmocka_unit_test(test_host_actions_have_no_effect_after_error),
        cmocka_unit_test(test_host_halt_returns_false_without_error),
        cmocka_unit_test(test_invalid_csim_call_aborts_callback_and_destroy_still_runs),
        cmocka_unit_test(test_aborted_create_skips_all_other_callbacks),
        cmocka_unit_test(test_abort_of_nested_callback_does_not_unwind_host_function),
        cmocka_unit_test(test_abort_of_nested_callback_also_aborts_outer_c_callback),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
