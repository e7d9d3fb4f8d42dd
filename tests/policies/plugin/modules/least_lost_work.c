/* The built-in preemption `checkpoint` with `victims: least-lost-work`, as a module. It can also
 * exempt one user's jobs, and extend the notice in proportion to the victim's GPUs. */
#include <clustersim_module.h>

#include <math.h>
#include <string.h>

enum { EXEMPT_USER, NOTICE_PER_GPU };

static const CsimSetting SETTINGS[] = {
    [EXEMPT_USER] = {"exempt_user", CSIM_TEXT, .fallback = "none"},
    [NOTICE_PER_GPU] = {"notice_per_gpu", CSIM_DURATION, .fallback = "0"},
    {},
};

static double compute_victim_cost(void *self, CsimRun *run, int32_t victim,
                                  const CsimKind *preemptor)
{
    (void)self, (void)preemptor;
    int32_t user = (int32_t)csim_job(run, victim, CSIM_JOB_USER);
    if (strcmp(csim_name(run, CSIM_USERS, user), csim_text(run, EXEMPT_USER)) == 0)
        return INFINITY;
    return (double)(csim_job(run, victim, CSIM_JOB_HELD_GPUS) *
                    csim_job(run, victim, CSIM_JOB_UNSAVED_WORK));
}

static int64_t compute_notice(void *self, CsimRun *run, int32_t victim, int64_t default_notice)
{
    (void)self;
    return default_notice +
           (int64_t)csim_setting(run, NOTICE_PER_GPU) * csim_job(run, victim, CSIM_JOB_GPUS);
}

CSIM_MODULE(.stage = CSIM_PREEMPTION, .settings = SETTINGS, .victim_cost = compute_victim_cost,
            .notice = compute_notice);
