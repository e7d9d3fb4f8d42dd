/* A cmocka fixture that builds a scenario and its record directly, without running the engine. */
#pragma once

#include "sim/analysis/analysis.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

constexpr int RECORD_BUILDER_MAX_JOBS = 20000;

/* The initial scenario has one node of 8 GPUs, three teams of weight 1, two users and two classes.
 * Its measurement window is the entire run. */
typedef struct {
    Scenario scenario;
    Record record;
    Results results;
} RecordBuilder;

#define RECORD_BUILDER_TEST(test)                                                                  \
    cmocka_unit_test_setup_teardown(test, record_builder_setup, record_builder_teardown)
int record_builder_setup(void **state);
int record_builder_teardown(void **state);

/* Adds a node of 8 GPUs that joins the cluster at `join_time`. */
void record_builder_add_node(RecordBuilder *builder, Millis join_time);
/* The job is JOB_NEVER_STARTED until an attempt is added. Add jobs in submit order. */
JobId record_builder_add_job(RecordBuilder *builder, int32_t team, int32_t gpus, Millis submit_time,
                             Millis duration);
/* Adds an attempt that works from `start_time` to `end_time` and retains all of its work, and
 * updates the JobResult and Record.end. The caller may modify the returned Attempt until the next
 * attempt is added. */
Attempt *record_builder_add_attempt(RecordBuilder *builder, JobId job, Millis start_time,
                                    Millis end_time, Outcome outcome);
/* Adds a job with a single attempt that completes. */
JobId record_builder_add_completed_job(RecordBuilder *builder, int32_t team, int32_t gpus,
                                       Millis submit_time, Millis start_time, Millis end_time);
void record_builder_set_window(RecordBuilder *builder, Millis start_time, Millis end_time);

/* Fills `builder->results`, and returns its summary. */
const Summary *record_builder_analyse(RecordBuilder *builder);

/* Compares with a tolerance of 1e-9, relative if |expected| > 1. Unlike cmocka's
 * assert_float_equal(), it fails on NaN. */
#define assert_close(actual, expected) assert_close_at(actual, expected, __FILE__, __LINE__)
void assert_close_at(double actual, double expected, const char *file, int line);
