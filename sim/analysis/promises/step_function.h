/* An integer-valued step function of time, such as the GPUs allocated to a team. */
#pragma once

#include "sim/analysis/common/interval.h"
#include "sim/util/array.h"
#include "sim/util/error.h"

typedef struct {
    Millis time;
    int64_t value; /* from `time` until the next step; before finalization, the change at `time` */
    double integral; /* up to `time`, in value x milliseconds */
} FunctionStep;

/* Build it with step_function_add(), call step_function_finalize() once, and then query it in
 * O(log n). Its value is 0 before the first step. */
typedef struct {
    Error *error; /* set when out of memory, after which queries are safe but incorrect */
    ARRAY(FunctionStep) steps;
} StepFunction;

void step_function_clear(StepFunction *function);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepFunction, step_function_clear)

/* Adds `amount` throughout `interval`, which may be empty or end at NEVER. */
void step_function_add(StepFunction *function, Interval interval, int64_t amount);
void step_function_finalize(StepFunction *function);

/* Unless `next_change` is nullptr, lowers `*next_change` to the first step after `time`. */
int64_t step_function_get_value(const StepFunction *function, Millis time, Millis *next_change);
/* The result is in value x milliseconds. */
double step_function_integrate(const StepFunction *function, Interval interval);
/* Returns the first time at which the integral from `start_time` reaches `integral`, or NEVER.
 * `function` must be non-negative. */
Millis step_function_invert_integral(const StepFunction *function, Millis start_time,
                                     double integral);
