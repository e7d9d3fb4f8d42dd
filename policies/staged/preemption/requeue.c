/* Preemption by requeueing. A victim stops immediately, loses the work since its last periodic
 * checkpoint, and becomes pending again. */
#include "policies/staged/builtin_modules.h"
#include "policies/staged/preemption/common_settings.h"

static const Setting SETTINGS[] = {COMMON_PREEMPTION_SETTINGS, {}};

static PreemptionRequest build_request(const PreemptionSettings *, const Scenario *,
                                       JobId preemptor, JobId)
{
    return (PreemptionRequest){.preemptor = preemptor, .notice_duration = 0};
}

const PreemptionStage PREEMPT_REQUEUE = {
    .module = {.name = "requeue",
               .help = "victims stop immediately and are requeued",
               .settings = SETTINGS,
               .settings_size = sizeof(PreemptionSettings)},
    .build_request = build_request,
    .preempts = true,
};
