#include "sim/analysis/promises/step_function.h"

#include <math.h>
#include <stdlib.h>

void step_function_clear(StepFunction *function)
{
    ARRAY_FREE(function->steps);
}

void step_function_add(StepFunction *function, Interval interval, int64_t amount)
{
    if (interval.start >= interval.end)
        return;
    if (!ARRAY_TRY_RESERVE(function->steps, function->steps.count + 2)) {
        set_out_of_memory_error(function->error);
        return;
    }
    function->steps.data[function->steps.count++] = (FunctionStep){interval.start, amount, 0};
    if (interval.end < NEVER)
        function->steps.data[function->steps.count++] = (FunctionStep){interval.end, -amount, 0};
}

static int compare_steps(const void *left, const void *right)
{
    const FunctionStep *a = left, *b = right;
    return compare_millis(a->time, b->time);
}

/* Returns the integral up to `time`, given that `step` is the last step before `time`. */
static double extend_integral(const FunctionStep *step, Millis time)
{
    return step->integral + (double)step->value * (double)(time - step->time);
}

void step_function_finalize(StepFunction *function)
{
    FunctionStep *steps = function->steps.data, previous_step = {};
    int32_t change_count = function->steps.count, step_count = 0;
    if (change_count > 1)
        qsort(steps, change_count, sizeof *steps, compare_steps);
    for (int32_t i = 0; i < change_count;) {
        FunctionStep step = {steps[i].time, previous_step.value,
                             extend_integral(&previous_step, steps[i].time)};
        for (; i < change_count && steps[i].time == step.time; i++)
            step.value += steps[i].value;
        if (step.value != previous_step.value)
            steps[step_count++] = previous_step = step;
    }
    function->steps.count = step_count;
}

/* Returns the number of steps at or before `time`. */
static int32_t count_steps_until(const StepFunction *function, Millis time)
{
    return LOWER_BOUND(i, 0, function->steps.count, function->steps.data[i].time <= time);
}

int64_t step_function_get_value(const StepFunction *function, Millis time, Millis *next_change)
{
    int32_t next_index = count_steps_until(function, time);
    if (next_change && next_index < function->steps.count)
        *next_change = MIN(*next_change, function->steps.data[next_index].time);
    return next_index ? function->steps.data[next_index - 1].value : 0;
}

static double integrate_until(const StepFunction *function, Millis time)
{
    int32_t next_index = count_steps_until(function, time);
    return next_index ? extend_integral(&function->steps.data[next_index - 1], time) : 0;
}

double step_function_integrate(const StepFunction *function, Interval interval)
{
    return integrate_until(function, interval.end) - integrate_until(function, interval.start);
}

Millis step_function_invert_integral(const StepFunction *function, Millis start_time,
                                     double integral)
{
    if (integral <= 0)
        return start_time;
    double target_integral = integrate_until(function, start_time) + integral;
    int32_t next_index = LOWER_BOUND(i, 0, function->steps.count,
                                     function->steps.data[i].integral < target_integral);
    if (next_index == 0 || function->steps.data[next_index - 1].value == 0)
        return NEVER;
    const FunctionStep *step = &function->steps.data[next_index - 1];
    double duration = ceil((target_integral - step->integral) / (double)step->value);
    return duration > 2.0 * MAX_SIM_TIME ? NEVER : step->time + (Millis)duration;
}
