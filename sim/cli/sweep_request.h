/* Parses the command line of `sweep`. */
#pragma once

#include "sim/cli/options.h"
#include "sim/experiment/sweep/sweep.h"

/* For an option that was not specified, a string is nullptr and a count is 0. */
typedef struct {
    CommandOptions options;
    gboolean is_dry_run, allow_unexercised;
    char *records_directory;
    int32_t worker_count;
    bool is_shard; /* --shard was specified */
    Shard shard;

    char *submit_backend, *emit_backend;
    int32_t shard_count; /* the value of --shards */
    char **sbatch_options;
    char *image, *claim_name, *mount_path;
} SweepRequest;

/* The return value of each parser is as for options_parse. `argv` is nullptr-terminated; for `sweep
 * merge`, argv[0] is "merge". */
[[nodiscard]] bool sweep_request_parse(char **argv, SweepRequest *request, Error *error);
[[nodiscard]] bool sweep_request_parse_merge(char **argv, SweepRequest *request, Error *error);
void sweep_request_clear(SweepRequest *request);

/* Reads the sweep file and adds the scenario options to its `set` section. Returns nullptr on
 * error. */
[[nodiscard]] ConfigNode *sweep_request_build_config(const SweepRequest *request, Error *error);
/* Returns the arguments from which another process builds the same configuration. Free the result
 * with g_strfreev. */
char **sweep_request_to_arguments(const SweepRequest *request);
