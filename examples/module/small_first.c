/* An order that prioritizes small jobs, and penalizes teams in proportion to their allocated GPUs.
 * Wait time offsets size, so large jobs do not starve.
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags clustersim) small_first.c -o small_first.so
 *     clustersim compare small-first.yaml --allow-modules
 */
#include <clustersim_module.h>

#define MS_PER_HOUR (3600 * 1000.0)

enum { HANDICAP, FAIRNESS };

static const CsimSetting SETTINGS[] = {
    [HANDICAP] = {"handicap", CSIM_DURATION, "1m",
                  .help = "delay added to a job's sort key per requested GPU-hour"},
    [FAIRNESS] = {"fairness", CSIM_DURATION, "2h",
                  .help = "delay added when the job's team uses its whole quota"},
    {0},
};

/* Returns the effective arrival time of `job`, which increases by `handicap` for each GPU-hour that
 * the job requests. The job with the lowest key is first. */
static double compute_key(void *self, CsimRun *run, int32_t job)
{
    (void)self;
    double gpu_hours = (double)csim_job(run, job, CSIM_JOB_GPUS) *
                       (double)csim_job(run, job, CSIM_JOB_LENGTH) / MS_PER_HOUR;
    return (double)csim_job(run, job, CSIM_JOB_WAITING_SINCE) +
           gpu_hours * csim_setting(run, HANDICAP);
}

/* A job's total score is its team's score minus its key. The highest score is first. */
static double compute_team_score(void *self, CsimRun *run, int32_t team)
{
    (void)self;
    double quota = csim_team(run, team, CSIM_TEAM_QUOTA);
    double allocated_gpus = csim_team(run, team, CSIM_TEAM_HELD_GPUS);
    return -csim_setting(run, FAIRNESS) * allocated_gpus / (quota > 1 ? quota : 1);
}

CSIM_MODULE(.stage = CSIM_ORDER,
            .help = "small jobs first, with a penalty for the team's allocated GPUs",
            .settings = SETTINGS, .key = compute_key, .team_score = compute_team_score);
