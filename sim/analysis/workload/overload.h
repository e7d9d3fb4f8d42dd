/* Detects a workload that exceeds the cluster's capacity and leaves a backlog under any policy. */
#pragma once

#include "sim/model/scenario.h"

/* Adds a "demand-beyond-capacity" warning at `location` if the scenario is overloaded. */
void warn_if_overloaded(Scenario *scenario, FileLocation location);
