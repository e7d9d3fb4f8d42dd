/* A test case: a small workload of job templates and node outages, to run a policy against. */
#pragma once

#include "sim/model/scenario.h"

/* The origin of a test case. Directed tests run in enumeration order, which is by ascending
 * counterexample size. */
typedef enum : uint8_t {
    SOURCE_TRACE,
    SOURCE_BURST,
    SOURCE_STREAM,
    SOURCE_WHOLE_NODES,
    SOURCE_DRAIN,
    SOURCE_AUDIT,
    SOURCE_RANDOM,
    TEST_SOURCE_COUNT
} TestSource;

/* A noun phrase for each TestSource, for messages. */
extern const char *const TEST_SOURCE_DESCRIPTIONS[TEST_SOURCE_COUNT];

/* Sources, grouped by the stage of verification that runs them. */
typedef enum : uint8_t { TIER_TRACE, TIER_DIRECTED, TIER_RANDOM, TEST_TIER_COUNT } TestTier;

TestTier get_test_tier(TestSource source);

/* `job_count` identical jobs, submitted `repeat_interval` apart. */
typedef struct {
    Millis submit_time, duration;
    Millis time_limit; /* or NEVER */
    int32_t gpus;
    int32_t team, job_class;
    int32_t priority; /* NO_PRIORITY: the priority of the class */
    JobAttributes attributes;
    JobId trace_job; /* the trace job that supplies the id and user; NONE if generated */
    int32_t job_count;
    Millis repeat_interval;
} JobTemplate;

/* Returns a template for one job, with defaults for the other fields. */
JobTemplate job_template_make(int32_t team, int32_t job_class, int32_t gpus, Millis submit_time,
                              Millis duration);

/* JobAttributes has no padding, so a byte comparison is exact. */
static inline bool job_attributes_equal(const JobAttributes *left, const JobAttributes *right)
{
    return memcmp((const char *)left, (const char *)right, sizeof *left) == 0;
}

/* An outage of nodes with consecutive indices. */
typedef struct {
    OutageKind kind;
    Millis start_time;
    Millis duration; /* or NEVER */
    Millis notice;   /* or UNSET */
    int32_t first_node_index, node_count;
} OutageSpec;

/* Zeroed memory is an empty test case. */
typedef struct {
    TestSource source;
    ARRAY(JobTemplate) templates;
    ARRAY(OutageSpec) outages;
    bool includes_services; /* the run includes the services of the user's scenario */
    Millis stop_time;       /* 0: run to completion */
} TestCase;

typedef ARRAY(TestCase) TestCases;

TestCase test_case_copy(const TestCase *test_case);
int64_t test_case_count_jobs(const TestCase *test_case);
/* Adds `offset` to every timestamp. Timestamps that would be negative are clamped. */
void test_case_shift_times(TestCase *test_case, Millis offset);
void test_case_clear(TestCase *test_case);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestCase, test_case_clear)
void test_cases_clear(TestCases *test_cases);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestCases, test_cases_clear)
