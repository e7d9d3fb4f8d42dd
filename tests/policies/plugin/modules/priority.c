/* The built-in order `priority` as a module. */
#include <clustersim_module.h>

static const CsimSetting SETTINGS[] = {
    {"ageing", CSIM_NUMBER, "0", .help = "priority increase per hour of wait time"},
    {},
};

static double compute_key(void *self, CsimRun *run, int32_t job)
{
    (void)self;
    return csim_setting(run, 0) * (double)csim_job(run, job, CSIM_JOB_WAITING_SINCE) / 3600000 -
           (double)csim_job(run, job, CSIM_JOB_PRIORITY);
}

CSIM_MODULE(.stage = CSIM_ORDER, .help = "the highest priority first", .settings = SETTINGS,
            .key = compute_key);
