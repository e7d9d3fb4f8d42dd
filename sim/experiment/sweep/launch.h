/* Builds the shell commands that run the shards of a sweep as batch jobs and merge their parts.
 * Every name and path is quoted, so the shell does not interpret it. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *name, *fingerprint;
    char *const *arguments;        /* of `sweep`, common to all shards; nullptr-terminated */
    const char *working_directory; /* absolute; other paths may be relative to it */
    const char *output_path;
    int32_t shard_count;
    int workers_per_shard;
    int64_t run_memory_bytes; /* estimated peak of one worker */
    bool allow_unexercised;
} LaunchSpec;

/* Quotes `text` as a single shell word. */
typedef char *ShellQuoteFn(const char *text);

/* Free the result of each function below with g_free. */

char *launch_get_parts_directory(const LaunchSpec *spec);

/* The commands are for a POSIX shell in the working directory. `shard_id_expression` is a shell
 * expression that expands to the shard's id, from 1. */
char *launch_format_shard_command(const LaunchSpec *spec, const char *program,
                                  const char *shard_id_expression, ShellQuoteFn *quote);
char *launch_format_merge_command(const LaunchSpec *spec, const char *program);
