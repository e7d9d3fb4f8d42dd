/* The policy family of `recorded`, which starts each job at the start time in the trace. */
#pragma once

#include "policies/family.h"

extern const PolicyFamily REPLAY_FAMILY;
