#include "sim/simulation/families.h"

#include "policies/gang/family.h"
#include "policies/kubernetes/family.h"
#include "policies/kueue/family.h"
#include "policies/plugin/family.h"
#include "policies/replay/family.h"
#include "policies/slurm/family.h"
#include "policies/staged/family.h"

const PolicyFamily *const POLICY_FAMILIES[] = {
    &REPLAY_FAMILY, &KUBERNETES_FAMILY, &GANG_FAMILY,   &PLUGIN_FAMILY,
    &KUEUE_FAMILY,  &SLURM_FAMILY,      &STAGED_FAMILY, nullptr,
};

const PolicyFamily *const DEFAULT_FAMILY = &STAGED_FAMILY;
