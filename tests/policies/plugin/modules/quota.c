/* The built-in admission `static-quota` as a module, which admits no job before `start_time`. */
#include <clustersim_module.h>

static const CsimSetting SETTINGS[] = {{"start_time", CSIM_DURATION, .fallback = "0"}, {}};

static int32_t get_team_limit(void *self, CsimRun *run, int32_t team)
{
    (void)self;
    int64_t start_time = (int64_t)csim_setting(run, 0);
    if (csim_now(run) >= start_time)
        return (int32_t)csim_team(run, team, CSIM_TEAM_QUOTA);
    csim_wake(run, start_time);
    return 0;
}

CSIM_MODULE(.stage = CSIM_ADMISSION, .settings = SETTINGS, .limit = get_team_limit);
