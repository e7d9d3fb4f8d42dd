/* Recognizes the files that clustersim writes, so that an output replaces only a file of the same
 * kind. */
#pragma once

#include "sim/output/hdf5/result_identity.h"

typedef enum : uint8_t {
    OUTPUT_UNKNOWN = RESULT_KIND_NONE,
    OUTPUT_RUN_RESULT = RESULT_KIND_RUN,
    OUTPUT_SWEEP_RESULT = RESULT_KIND_SWEEP,
    OUTPUT_SWEEP_PART = RESULT_KIND_SWEEP_PART,
    OUTPUT_TRACE,
    OUTPUT_WORKLOAD_SPEC,
    OUTPUT_JUNIT_REPORT,
} OutputKind;

/* Fails if `path` is a nonempty regular file that is not of `output_kind`. */
[[nodiscard]] bool check_output_kind(const char *path, OutputKind output_kind, Error *error);

/* Returns `yaml` after a comment with its checksum, which identifies an unedited
 * OUTPUT_WORKLOAD_SPEC. Free the result with g_free. */
char *sign_workload_spec(const char *yaml);
