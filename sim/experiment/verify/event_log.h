/* The events of a counterexample's run that explain the violation. The log owns its strings, so the
 * simulation, which can hold a whole trace, can be freed before the timeline is rendered. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/experiment/verify/test_case.h"
#include "sim/util/units.h"

/* Events with the same time are sorted in this order. */
typedef enum : uint8_t {
    LOGGED_END,
    LOGGED_OUTAGE,
    LOGGED_SUBMIT,
    LOGGED_NOTICE,
    LOGGED_INTERRUPTION, /* an attempt ends with no notice period, or its node fails */
    LOGGED_START,
    LOGGED_WAIT
} LoggedEventKind;

typedef struct {
    const char *team, *job_class;
    int32_t gpus, node_count; /* node_count is 0 if the job does not specify it */
    Millis duration;
    int32_t job_count; /* of the job's template, or 1 */
    Millis repeat_interval;
} LoggedSubmit;

typedef struct {
    OutageSpec spec;
    const char *first_node_name, *last_node_name;
} LoggedOutage;

typedef struct {
    WaitReason reason;
    const char *cause; /* as in WaitEvent */
} LoggedWait;

typedef struct {
    LoggedEventKind kind;
    Millis time;
    ShortString timestamp; /* `time`, formatted in the scenario's calendar */
    const char *job_id;    /* nullptr for LOGGED_OUTAGE */
    /* For an event of an attempt, its clause from sim/analysis/event_format.h. For LOGGED_SUBMIT,
     * the start clause if the job started immediately. Otherwise nullptr. */
    const char *clause;
    union {
        LoggedSubmit submission;
        LoggedOutage outage;
        LoggedWait wait;
    };
} LoggedEvent;

typedef struct {
    ARRAY(LoggedEvent) events; /* chronological, up to the end of the violation */
    GStringChunk *strings;
} EventLog;

/* `simulation` has run `test_case` with the witness's job traced. If `test_case` is nullptr (the
 * whole trace) or large, the log covers only the jobs that `witness` names. */
EventLog event_log_build(const Simulation *simulation, const TestHarness *harness,
                         const TestCase *test_case, const Witness *witness);
void event_log_clear(EventLog *log);
