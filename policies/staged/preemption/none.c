/* No preemption: the policy never stops a running job. */
#include "policies/staged/builtin_modules.h"

const PreemptionStage PREEMPT_NONE = {
    .module = {.name = "none",
               .help = "preemption is disabled",
               .settings_size = sizeof(PreemptionSettings)},
};
