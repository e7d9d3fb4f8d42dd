#include "sim/experiment/verify/test_case.h"

const char *const TEST_SOURCE_DESCRIPTIONS[TEST_SOURCE_COUNT] = {
    [SOURCE_TRACE] = "the trace",
    [SOURCE_BURST] = "the directed test `burst`",
    [SOURCE_STREAM] = "the directed test `stream`",
    [SOURCE_WHOLE_NODES] = "the directed test `whole-nodes`",
    [SOURCE_DRAIN] = "the directed test `drain`",
    [SOURCE_AUDIT] = "the directed test `audit`",
    [SOURCE_RANDOM] = "the random search",
};

TestTier get_test_tier(TestSource source)
{
    if (source == SOURCE_TRACE)
        return TIER_TRACE;
    return source == SOURCE_RANDOM ? TIER_RANDOM : TIER_DIRECTED;
}

JobTemplate job_template_make(int32_t team, int32_t job_class, int32_t gpus, Millis submit_time,
                              Millis duration)
{
    return (JobTemplate){.submit_time = submit_time,
                         .duration = duration,
                         .time_limit = NEVER,
                         .gpus = gpus,
                         .team = team,
                         .job_class = job_class,
                         .priority = NO_PRIORITY,
                         .attributes = DEFAULT_JOB_ATTRIBUTES,
                         .trace_job = NONE,
                         .job_count = 1};
}

TestCase test_case_copy(const TestCase *test_case)
{
    TestCase copy = *test_case;
    copy.templates.data =
        g_memdup2(copy.templates.data, copy.templates.count * sizeof(JobTemplate));
    copy.templates.capacity = copy.templates.count;
    copy.outages.data = g_memdup2(copy.outages.data, copy.outages.count * sizeof(OutageSpec));
    copy.outages.capacity = copy.outages.count;
    return copy;
}

int64_t test_case_count_jobs(const TestCase *test_case)
{
    int64_t job_count = 0;
    FOR_EACH (template, test_case->templates)
        job_count += template->job_count;
    return job_count;
}

void test_case_shift_times(TestCase *test_case, Millis offset)
{
    FOR_EACH (template, test_case->templates)
        template->submit_time = MAX(template->submit_time + offset, 0);
    FOR_EACH (outage, test_case->outages)
        outage->start_time = MAX(outage->start_time + offset, 0);
    if (test_case->stop_time)
        test_case->stop_time = MAX(test_case->stop_time + offset, 1);
}

void test_case_clear(TestCase *test_case)
{
    ARRAY_FREE(test_case->templates);
    ARRAY_FREE(test_case->outages);
    *test_case = (TestCase){};
}

void test_cases_clear(TestCases *test_cases)
{
    FOR_EACH (test_case, *test_cases)
        test_case_clear(test_case);
    ARRAY_FREE(*test_cases);
}
