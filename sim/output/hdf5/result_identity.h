/* Identifies the command and the inputs that produced a result file. */
#pragma once

#include "sim/model/scenario.h"

typedef enum : uint8_t {
    RESULT_KIND_NONE, /* not a result file, or too corrupt to identify */
    RESULT_KIND_RUN,
    RESULT_KIND_SWEEP,
    RESULT_KIND_SWEEP_PART,
} ResultKind;

ResultKind result_file_read_kind(const char *path);

/* Returns the value of the attribute `input_checksums`: one "CRC32  name" line per input file.
 * Directories are omitted, so that a result does not depend on where its inputs are stored. Free
 * the result with g_free. */
char *format_input_checksums(const Scenario *scenario);

/* Returns the fingerprint of a run: a hexadecimal hash of `scenario_yaml` and the input checksums.
 * Free the result with g_free. */
char *compute_run_fingerprint(const Scenario *scenario, const char *scenario_yaml);

/* Returns whether `path` is a valid result of `result_kind` with the given `fingerprint`. A
 * sweep and its parts have the fingerprint of SweepProvenance. */
bool result_file_has_fingerprint(const char *path, ResultKind result_kind, const char *fingerprint);
