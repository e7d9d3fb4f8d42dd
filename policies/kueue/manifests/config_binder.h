/* Converts the validated objects to a KueueConfig. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Fills `policy->config` from `policy->objects`, except for the fields that depend on the cluster.
 * Adds assumptions and warnings to `diagnostics`. */
[[nodiscard]] bool kueue_bind_config(KueuePolicy *policy, Scenario *diagnostics, Error *error);
