/* A counterexample: a scenario file that reproduces a broken promise. */
#pragma once

#include "sim/experiment/verify/event_log.h"
#include "sim/experiment/verify/output_directory.h"

/* Starvation is a wait that grows with the stream of other jobs. To distinguish starvation from a
 * bounded wait, an `overtaken` counterexample is rerun with its job counts multiplied by this
 * factor. */
constexpr int STREAM_EXTENSION_FACTOR = 4;

typedef struct {
    char *path;
    TestSource source;
    PromiseResult result; /* of running the file */
    bool is_shrunk;       /* false: the file has the whole trace */
    bool has_merged_jobs; /* some jobs each replace several jobs of the trace */
    int32_t job_count;
    int32_t template_count; /* less than job_count if some jobs repeat */
    char *witness_job_id;   /* the job to pass to `explain`, or nullptr */
    EventLog event_log;
    /* `result.worst` with extended streams, in seconds. Not finite if it was not measured. */
    double extended_stream_worst;
} Counterexample;

/* Writes the scenario of `test_case` or, if `test_case` is nullptr, the original scenario with its
 * whole trace. Then reads the file back and runs it, so that `counterexample` describes what a user
 * will reproduce. Clear `counterexample` whether or not this succeeds. */
[[nodiscard]] bool counterexample_write(Counterexample *counterexample, OutputDirectory *directory,
                                        const TestHarness *harness, const TestCase *test_case,
                                        int32_t promise_index, Error *error);
void counterexample_clear(Counterexample *counterexample);
