#include "sim/engine/run_state.h"

void run_state_halt(RunState *run, StopReason reason)
{
    if (run->has_stopped)
        return;
    run->record->stop_reason = reason;
    run->record->end = run->now;
    run->has_stopped = true;
}

void run_state_fail(RunState *run, const Error *error)
{
    run->has_stopped = true;
    if (run->error->kind == ERROR_NONE)
        *run->error = *error;
}

void run_state_fail_out_of_memory(RunState *run)
{
    run->has_stopped = true;
    set_out_of_memory_error(run->error);
}

void run_state_reject_action(RunState *run, JobId job, const char *action)
{
    IdBuffer buffer;
    run->has_stopped = true;
    set_system_error(run->error, "policy error at %.3f s: attempted to %s (job %s)",
                     to_seconds(run->now), action,
                     trace_format_job_id(&run->scenario->trace, job, &buffer));
}
