#include "policies/slurm/controller/jobs/job_limit_checker.h"

static const AcctPolicyLimit ARRAY_TASK_LIMIT = {ACCT_LIMIT_UNCONDITIONAL, REASON_HELD,
                                                 "JobArrayTaskLimit", .is_pre_select = true};
static const AcctPolicyLimit INACTIVE_RESERVATION = {ACCT_LIMIT_UNCONDITIONAL, REASON_HELD,
                                                     "Reservation", .is_pre_select = true};
static const AcctPolicyLimit SCENARIO_CEILING = {ACCT_LIMIT_UNCONDITIONAL, REASON_CEILING,
                                                 .is_pre_select = true};
static const AcctPolicyLimit SCENARIO_BUDGET = {ACCT_LIMIT_UNCONDITIONAL, REASON_BUDGET,
                                                .is_pre_select = true};
static const AcctPolicyLimit SCENARIO_WINDOW = {ACCT_LIMIT_UNCONDITIONAL, REASON_WINDOW,
                                                .is_pre_select = true};

struct JobLimitChecker {
    const Scenario *scenario;
    const Engine *engine;
    const SlurmClock *clock;
    const ReservationTable *reservations;
};

JobLimitChecker *job_limit_checker_new(const Scenario *scenario, const Engine *engine,
                                       const SlurmClock *clock,
                                       const ReservationTable *reservations)
{
    JobLimitChecker *self = g_new(JobLimitChecker, 1);
    *self = (JobLimitChecker){scenario, engine, clock, reservations};
    return self;
}

void job_limit_checker_free(JobLimitChecker *self)
{
    g_free(self);
}

static const AcctPolicyLimit *find_scenario_limit(const JobLimitChecker *self,
                                                  const JobDetails *details)
{
    if (engine_limits_allow_job(self->engine, details->sample_job))
        return nullptr;
    FOR_EACH_TEAM_TO_ROOT (team, self->scenario, details->team)
        if (engine_is_budget_exhausted(self->engine, team))
            return &SCENARIO_BUDGET;
    int32_t job_class = slurm_get_job(self->scenario, details->sample_job)->job_class;
    return class_get_limit(self->scenario, job_class, LIMIT_WINDOW, self->clock->now, nullptr) == 0
               ? &SCENARIO_WINDOW
               : &SCENARIO_CEILING;
}

const AcctPolicyLimit *job_limit_checker_find_limit(const JobLimitChecker *self,
                                                    const JobList *list)
{
    const JobDetails *details = list->details;
    if (list->array && job_array_count_startable_tasks(list->array, self->clock->now) <= 0)
        return &ARRAY_TASK_LIMIT;
    if (details->reservation != NONE &&
        !reservation_table_find_active_reservation(self->reservations, details))
        return &INACTIVE_RESERVATION;
    const AcctPolicyLimit *limit = acct_policy_test_job_runnable(details);
    return limit || !details->has_scenario_limits ? limit : find_scenario_limit(self, details);
}
