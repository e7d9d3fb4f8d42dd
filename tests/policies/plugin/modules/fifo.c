/* A complete scheduler that equals the preset `fifo`, optionally with greedy backfill. */
#include <clustersim_module.h>

static const CsimSetting SETTINGS[] = {
    {"backfill", CSIM_FLAG, "false", .help = "whether later jobs overtake a blocked job"},
    {},
};

static void schedule_jobs(void *self, CsimRun *run)
{
    (void)self;
    for (int32_t job = CSIM_NONE; (job = csim_next(run, CSIM_WAITING, job)) != CSIM_NONE;)
        if (!csim_start(run, job) && csim_setting(run, 0) == 0)
            return;
}

CSIM_MODULE(.stage = CSIM_SCHEDULER, .help = "first in, first out", .settings = SETTINGS,
            .schedule = schedule_jobs);
