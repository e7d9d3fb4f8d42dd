/* Generates a Kubernetes Indexed Job that runs each shard of a sweep in its own pod. The pods have
 * the user and groups of this process, so that they have the same access to the volume. If that
 * user is root, the pods run as `nobody`. */
#pragma once

#include "sim/experiment/sweep/launch.h"
#include "sim/util/error.h"

typedef struct {
    const char *image;
    const char *claim_name; /* of the volume that holds the inputs and receives the parts */
    const char *mount_path; /* absolute */
} ShardPodOptions;

/* Creates the parts directory, owned by the user of the pods. */
[[nodiscard]] bool create_pod_parts_directory(const LaunchSpec *spec, Error *error);

/* Returns the manifest as YAML, or nullptr on error. Free the result with g_free. */
[[nodiscard]] char *generate_job_manifest(const LaunchSpec *spec,
                                          const ShardPodOptions *pod_options, Error *error);
