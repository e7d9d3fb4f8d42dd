/* Preemption by cancellation. A victim stops immediately, and is not requeued. */
#include "policies/staged/builtin_modules.h"
#include "policies/staged/preemption/common_settings.h"

static const Setting SETTINGS[] = {COMMON_PREEMPTION_SETTINGS, {}};

static PreemptionRequest build_request(const PreemptionSettings *, const Scenario *,
                                       JobId preemptor, JobId)
{
    return (PreemptionRequest){.preemptor = preemptor, .notice_duration = 0, .cancels_job = true};
}

const PreemptionStage PREEMPT_CANCEL = {
    .module = {.name = "cancel",
               .help = "victims stop immediately and are cancelled",
               .settings = SETTINGS,
               .settings_size = sizeof(PreemptionSettings)},
    .build_request = build_request,
    .preempts = true,
    .cancels = true,
};
