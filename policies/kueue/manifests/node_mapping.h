/* Determines the nodes of the scenario's cluster on which each flavor's pods can run. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Fills KueueFlavor.zones, KueueFlavor.nodes and KueueConfig.nodes. Uses the Node objects if any
 * has the name of a cluster node, and otherwise the cluster's pools and fabric. With a quota-only
 * cluster, removes the topologies from the flavors and the jobs. */
[[nodiscard]] bool kueue_map_flavors_to_nodes(KueuePolicy *policy, Scenario *scenario,
                                              Error *error);
