/* The built-in order `fair-share` as a module, with default settings and no team hierarchy. */
#include <clustersim_module.h>

#include <math.h>
#include <stdlib.h>

/* Per millisecond: ln 2 over a half-life of 7 days. */
#define DECAY_RATE (0.693147180559945309417 / (7 * 86400000.0))

/* A team's usage converges exponentially to `held_gpus`. */
typedef struct {
    double share_gpus, held_gpus;
    double usage;        /* at `update_time` */
    double usage_offset; /* `usage` minus `held_gpus`, extrapolated back to time 0 */
    int64_t update_time;
} TeamShareUsage;

typedef struct {
    double cluster_gpus;
    double decay_factor; /* from time 0 to `decay_time` */
    int64_t decay_time;
    TeamShareUsage teams[];
} FairShareModuleState;

static void update_shares(void *self, CsimRun *run, int32_t node)
{
    (void)node;
    FairShareModuleState *state = self;
    double total_weight = 0;
    for (int32_t team = 0; team < csim_count(run, CSIM_TEAMS); team++)
        total_weight += csim_team(run, team, CSIM_TEAM_WEIGHT);
    for (int32_t team = 0; team < csim_count(run, CSIM_TEAMS); team++)
        state->teams[team].share_gpus =
            csim_team(run, team, CSIM_TEAM_WEIGHT) / total_weight * state->cluster_gpus;
}

static void *create_state(CsimRun *run)
{
    FairShareModuleState *state = calloc(
        1, sizeof(FairShareModuleState) + csim_count(run, CSIM_TEAMS) * sizeof(TeamShareUsage));
    if (!state)
        csim_fail(run, "out of memory");
    state->decay_factor = 1;
    for (int32_t node = 0; node < csim_count(run, CSIM_NODES); node++)
        state->cluster_gpus += csim_node(run, node, CSIM_NODE_GPUS);
    update_shares(state, run, CSIM_NONE);
    return state;
}

static void destroy_state(void *self, CsimRun *run)
{
    (void)run;
    free(self);
}

static double compute_usage(FairShareModuleState *state, const TeamShareUsage *team_usage,
                            int64_t now)
{
    if (now != state->decay_time)
        state->decay_factor = exp(-DECAY_RATE * (double)now);
    state->decay_time = now;
    return now == team_usage->update_time
               ? team_usage->usage
               : team_usage->held_gpus + team_usage->usage_offset * state->decay_factor;
}

static void on_gpus_charged(void *self, CsimRun *run, int32_t job, int32_t gpus)
{
    FairShareModuleState *state = self;
    TeamShareUsage *team_usage = &state->teams[csim_job(run, job, CSIM_JOB_TEAM)];
    team_usage->usage = compute_usage(state, team_usage, csim_now(run));
    team_usage->update_time = state->decay_time;
    team_usage->held_gpus += gpus;
    team_usage->usage_offset = (team_usage->usage - team_usage->held_gpus) / state->decay_factor;
}

static double compute_sort_key(void *self, CsimRun *run, int32_t job)
{
    (void)self;
    return (double)csim_job(run, job, CSIM_JOB_WAITING_SINCE);
}

static double compute_score(void *self, CsimRun *run, const CsimKind *kind,
                            double pending_start_time, int64_t time)
{
    const FairShareModuleState *state = self;
    return log(1 + ((double)time - pending_start_time) / 1000) +
           (csim_kind(run, kind, CSIM_JOB_PRIORITY) -
            csim_kind(run, kind, CSIM_JOB_LEAST_GPUS) / state->cluster_gpus);
}

static int64_t compute_horizon(void *self, CsimRun *run, double pending_start_time)
{
    (void)self;
    int64_t now = csim_now(run);
    return now + (now - (int64_t)pending_start_time) / 256 + 300000;
}

static double compute_team_score(void *self, CsimRun *run, int32_t team)
{
    FairShareModuleState *state = self;
    const TeamShareUsage *team_usage = &state->teams[team];
    return 10 * (1 - compute_usage(state, team_usage, csim_now(run)) / team_usage->share_gpus);
}

CSIM_MODULE(.stage = CSIM_ORDER, .create = create_state, .destroy = destroy_state,
            .charged = on_gpus_charged, .revised = update_shares, .key = compute_sort_key,
            .score = compute_score, .horizon = compute_horizon, .team_score = compute_team_score);
