/* Checkpointed preemption. A victim receives a notice period in which to write a checkpoint, and
 * then becomes pending again.
 *
 * The victim holds its GPUs until the write completes or the notice expires. If the write does not
 * complete, it resumes from its previous checkpoint. The engine models the write
 * (sim/engine/attempts.h). Meanwhile the preemptor is nominated for the victim's nodes, so that
 * no other job is allocated those nodes (jobs/nominations.h). */
#include "policies/staged/builtin_modules.h"
#include "policies/staged/preemption/common_settings.h"

static const Setting SETTINGS[] = {
    {FIELD_SETTING(PreemptionSettings, notice, SETTING_DURATION), .default_value = "180s",
     .help = "grace period for a victim to write a checkpoint"},
    COMMON_PREEMPTION_SETTINGS,
    {},
};

/* A notice that the victim or its job class specifies overrides the policy's `notice`. */
static PreemptionRequest build_request(const PreemptionSettings *settings, const Scenario *scenario,
                                       JobId preemptor, JobId victim)
{
    Millis notice = job_get_notice(scenario, &scenario->trace.jobs.data[victim], settings->notice);
    return (PreemptionRequest){.preemptor = preemptor, .notice_duration = notice};
}

const PreemptionStage PREEMPT_CHECKPOINT = {
    .module = {.name = "checkpoint",
               .help = "victims get notice to write a checkpoint, and are requeued",
               .settings = SETTINGS,
               .settings_size = sizeof(PreemptionSettings)},
    .build_request = build_request,
    .preempts = true,
    .gives_notice = true,
};
