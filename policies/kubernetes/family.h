/* The policy family of kube-scheduler, with ResourceQuota and PriorityClass. */
#pragma once

#include "policies/family.h"

extern const PolicyFamily KUBERNETES_FAMILY;
