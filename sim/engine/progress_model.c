#include "sim/engine/progress_model.h"

#include <math.h>

Millis progress_model_get_stall_time(const ProgressModel *model, Millis target_work)
{
    Millis interval = model->checkpoint_interval;
    if (!model->checkpoint_stall || !interval || target_work <= model->initial_work)
        return 0;
    int64_t checkpoint_count = (target_work - 1) / interval - model->initial_work / interval;
    return (Millis)fmin((double)checkpoint_count * (double)model->checkpoint_stall,
                        2.0 * MAX_SIM_TIME);
}

Millis progress_model_get_duration(const ProgressModel *model, Millis target_work)
{
    Millis duration = target_work - model->initial_work;
    if (model->rate != 1 && duration > 0)
        duration = llround(fmax(1, fmin((double)duration / model->rate, 2.0 * MAX_SIM_TIME)));
    return duration + progress_model_get_stall_time(model, target_work);
}

WorkProgress progress_model_evaluate(const ProgressModel *model, Millis elapsed_time)
{
    Millis initial_work = model->initial_work, interval = model->checkpoint_interval;
    Millis first_checkpoint_work = interval ? (initial_work / interval + 1) * interval : NEVER;
    double time_since_first_checkpoint =
        (double)elapsed_time - (double)(first_checkpoint_work - initial_work) / model->rate;
    if (time_since_first_checkpoint < 0)
        return (WorkProgress){.work = initial_work + (Millis)((double)elapsed_time * model->rate),
                              .saved_work = initial_work};

    /* From the first checkpoint on, each cycle is a stall followed by an interval of work. */
    double stall_duration = (double)model->checkpoint_stall;
    double cycle_duration = stall_duration + (double)interval / model->rate;
    int64_t cycle_count = (int64_t)(time_since_first_checkpoint / cycle_duration);
    double time_in_cycle =
        fmax(0, time_since_first_checkpoint - (double)cycle_count * cycle_duration);
    Millis last_checkpoint_work = first_checkpoint_work + cycle_count * interval;
    if (time_in_cycle < stall_duration)
        return (WorkProgress){
            .work = last_checkpoint_work,
            .saved_work = cycle_count ? last_checkpoint_work - interval : initial_work,
            .stall_time = cycle_count * model->checkpoint_stall + (Millis)time_in_cycle};
    return (WorkProgress){.work = last_checkpoint_work +
                                  (Millis)((time_in_cycle - stall_duration) * model->rate),
                          .saved_work = last_checkpoint_work,
                          .stall_time = (cycle_count + 1) * model->checkpoint_stall};
}
