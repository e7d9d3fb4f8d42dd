/* A ResourceFlavor, resolved against the trace and the nodes. */
#pragma once

#include "policies/kueue/scheduler/cache/tas_flavor_snapshot.h"

typedef struct {
    const KueueFlavor *spec;
    TasFlavorSnapshot *tas_snapshot; /* nullptr if the flavor has no topology */
    int32_t gpu_type_label;          /* the index of `spec->gpu_type` in Trace.labels, or NONE */
} ResourceFlavor;
