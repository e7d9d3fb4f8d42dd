/* Chooses and validates the path of an output file. Commands validate the path at startup, so
 * that an invalid path fails early. Free each returned path with g_free. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/output/output_kind.h"

/* The default output directory, and the only one that prepare_output_path creates if missing. */
#define RESULTS_DIRECTORY "results"

/* Checks that `path` is writable and is not an input file of `inputs`. Returns the path to write,
 * which for a symbolic link is its target, or nullptr on error. */
[[nodiscard]] char *prepare_output_path(const char *path, const ConfigNode *inputs, Error *error);
/* Like prepare_output_path, but also rejects an existing file that is not of `output_kind`. */
[[nodiscard]] char *prepare_output_of_kind(const char *path, OutputKind output_kind,
                                           const ConfigNode *inputs, Error *error);

typedef struct {
    const char *specified_path; /* the value of -o, or nullptr */
    const char *default_stem;
    ResultKind result_kind;
    const char *fingerprint; /* see result_identity.h */
    const ConfigNode *inputs;
} ResultPathRequest;

/* Calls prepare_output_of_kind on the specified path, or else on results/STEM.h5. If that default
 * path exists and is not a result with the same fingerprint, prints a warning and uses
 * results/STEM-FINGERPRINT.h5. */
[[nodiscard]] char *prepare_result_path(const ResultPathRequest *request, Error *error);
