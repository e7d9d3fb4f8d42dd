/* A complete scheduler that makes the calls in its setting `script`, whether or not they are valid.
 * Steps are separated by semicolons. Each step is a time in seconds, a command and up to six
 * integers.
 */
#include <clustersim_module.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const CsimSetting SETTINGS[] = {{.key = "script", .type = CSIM_TEXT}, {}};

static void fail_with_result(CsimRun *run, double value)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.15g", value);
    csim_fail(run, text);
}

/* Reports the result of the query as the error message that ends the run. An unknown `command` is
 * the name of a trace column. */
static void run_query(CsimRun *run, const char *command, const int32_t *args, int32_t arg_count)
{
    int32_t gpus = 0;
    if (strcmp(command, "job") == 0)
        fail_with_result(run, (double)csim_job(run, args[0], CSIM_JOB_TEAM + args[1]));
    else if (strcmp(command, "team") == 0)
        fail_with_result(run, csim_team(run, args[0], CSIM_TEAM_HELD_GPUS + args[1]));
    else if (strcmp(command, "node") == 0)
        fail_with_result(run, csim_node(run, args[0], CSIM_NODE_FREE_GPUS + args[1]));
    else if (strcmp(command, "held_node") == 0)
        fail_with_result(run, csim_held_node(run, args[0], args[1], &gpus));
    else if (strcmp(command, "fits") == 0)
        fail_with_result(run, csim_fits(run, args[0], args + 1, arg_count - 1));
    else if (strcmp(command, "limits") == 0)
        fail_with_result(run, csim_bar(run, args[0], args[1]));
    else if (strcmp(command, "clock") == 0)
        fail_with_result(run, (double)csim_wall_clock(run, csim_now(run)));
    else if (strcmp(command, "setting") == 0)
        fail_with_result(run, csim_setting(run, args[0]));
    else
        csim_fail(run, csim_column(run, args[0], command));
}

static void run_command(CsimRun *run, const char *command, const int32_t *args, int32_t arg_count)
{
    if (strcmp(command, "start") == 0)
        csim_start(run, args[0]);
    else if (strcmp(command, "place") == 0) /* the job, its nodes, and its GPUs on each node */
        csim_place(run, args[0], args + 1, args + 1 + arg_count / 2, arg_count / 2);
    else if (strcmp(command, "preempt") == 0)
        csim_evict(run, args[0], args[1], args[2] * 1000, CSIM_REQUEUE + args[3]);
    else if (strcmp(command, "reject") == 0)
        csim_reject(run, args[0]);
    else if (strcmp(command, "explain") == 0)
        csim_explain(run, args[0], CSIM_FOR_QUOTA + args[1], args[2], "as scripted");
    else if (strcmp(command, "standby") == 0)
        csim_stand_by(run, args[0], args[1]);
    else if (strcmp(command, "halt") == 0)
        csim_halt(run, true, args, arg_count);
    else if (strcmp(command, "wake") == 0)
        csim_wake(run, args[0] * 1000);
    else if (strcmp(command, "livelock") == 0)
        while (csim_start(run, args[0]))
            csim_evict(run, args[0], CSIM_NONE, 0, CSIM_REQUEUE);
    else
        run_query(run, command, args, arg_count);
}

static void run_script(void *self, CsimRun *run)
{
    (void)self;
    for (char *cursor = (char *)csim_text(run, 0); *cursor; cursor += *cursor == ';') {
        int64_t step_time = strtol(cursor, &cursor, 10) * 1000;
        char command[16] = "";
        size_t command_length = strcspn(++cursor, " ;");
        memcpy(command, cursor, command_length);
        int32_t args[6] = {}, arg_count = 0;
        for (cursor += command_length; *cursor == ' ';)
            args[arg_count++] = (int32_t)strtol(cursor, &cursor, 10);
        if (step_time > csim_now(run))
            csim_wake(run, step_time);
        else if (step_time == csim_now(run))
            run_command(run, command, args, arg_count);
    }
}

CSIM_MODULE(.stage = CSIM_SCHEDULER, .settings = SETTINGS, .schedule = run_script,
            .duties = CSIM_TAKES_CPU_JOBS | CSIM_KEEPS_TIME_LIMITS);
