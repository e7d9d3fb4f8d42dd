/* The policy family that simulates Kueue, configured by Kubernetes manifests. */
#pragma once

#include "policies/family.h"

extern const PolicyFamily KUEUE_FAMILY;
