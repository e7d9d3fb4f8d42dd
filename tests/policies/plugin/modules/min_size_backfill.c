/* A backfill that ignores blocked jobs with fewer than `min_gpus` GPUs. A larger blocked job
 * receives a reservation or, with `blocks_queue`, blocks all later jobs. */
#include <clustersim_module.h>

enum { MIN_GPUS, BLOCKS_QUEUE };

static const CsimSetting SETTINGS[] = {
    [MIN_GPUS] = {"min_gpus", CSIM_INTEGER, "1", .least = 1},
    [BLOCKS_QUEUE] = {"blocks_queue", CSIM_FLAG, .fallback = "false"},
    {},
};

static int32_t on_job_blocked(void *self, CsimRun *run, int32_t job)
{
    (void)self;
    if ((double)csim_job(run, job, CSIM_JOB_GPUS) < csim_setting(run, MIN_GPUS))
        return CSIM_PASS;
    return csim_setting(run, BLOCKS_QUEUE) != 0 ? CSIM_WAIT : CSIM_PASS_IF_NO_DELAY;
}

CSIM_MODULE(.stage = CSIM_BACKFILL, .settings = SETTINGS, .blocked = on_job_blocked);
