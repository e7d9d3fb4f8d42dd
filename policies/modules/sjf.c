/* The built-in shortest-job-first order. This file can also be built unchanged as a plugin. */
#include <clustersim_module.h>

static double get_true_duration(void *self, CsimRun *run, int32_t job)
{
    (void)self;
    return (double)csim_job(run, job, CSIM_JOB_TRUE_DURATION);
}

CSIM_MODULE(.stage = CSIM_ORDER, .help = "shortest true duration first", .key = get_true_duration);
