/* A log of the intervals in which nodes were out of service. */
#pragma once

#include "sim/config/scenario/parser.h"

constexpr int MAX_LOGGED_FAILURES = 5000000;

typedef struct {
    int32_t node;                /* index in FailureLog.nodes */
    Millis start_time, end_time; /* `end_time` is NEVER if the node was not repaired */
} NodeFailure;

typedef struct {
    StringTable nodes;
    ARRAY(NodeFailure) failures;
} FailureLog;

/* Reads a CSV file with the columns node, start and end; or, if the file name contains ".json",
 * events in the format of the InfiniteHBD trace. Failures that end before time 0 are dropped. `log`
 * must be zero-initialized, and must be cleared even on failure. */
bool failure_log_read(ScenarioParser *parser, const ConfigNode *file, CellFormat cell_format,
                      FailureLog *log);
void failure_log_clear(FailureLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FailureLog, failure_log_clear)
