#include "policies/common/usage_tracker.h"

void usage_tracker_init(UsageTracker *tracker, int32_t account_count, Millis half_life,
                        Millis window)
{
    *tracker = (UsageTracker){.window = window, .account_count = account_count};
    if (!window) {
        decayed_usage_init(&tracker->decayed_usage, account_count, half_life);
        return;
    }
    tracker->histories = g_new0(UsageHistory, account_count);
    for (int32_t account = 0; account < account_count; account++)
        ARRAY_PUSH(tracker->histories[account].samples, (UsageSample){});
}

void usage_tracker_clear(UsageTracker *tracker)
{
    for (int32_t account = 0; tracker->histories && account < tracker->account_count; account++)
        ARRAY_FREE(tracker->histories[account].samples);
    g_clear_pointer(&tracker->histories, g_free);
    decayed_usage_clear(&tracker->decayed_usage);
}

static double extrapolate_gpu_time(const UsageSample *sample, Millis time)
{
    return sample->gpu_time + (double)sample->gpus * (double)(time - sample->time);
}

static void discard_expired_samples(UsageHistory *history, Millis window_start)
{
    while (history->first_sample_index + 1 < history->samples.count &&
           history->samples.data[history->first_sample_index + 1].time <= window_start)
        history->first_sample_index++;
    if (history->first_sample_index > history->samples.count / 2) {
        history->samples.count -= history->first_sample_index;
        memmove(history->samples.data, history->samples.data + history->first_sample_index,
                history->samples.count * sizeof(UsageSample));
        history->first_sample_index = 0;
    }
}

void usage_tracker_charge(UsageTracker *tracker, int32_t account, int32_t gpus, Millis now)
{
    if (!tracker->window) {
        decayed_usage_charge(&tracker->decayed_usage, account, gpus, now);
        return;
    }
    UsageHistory *history = &tracker->histories[account];
    discard_expired_samples(history, now - tracker->window);
    const UsageSample *last_sample = &history->samples.data[history->samples.count - 1];
    UsageSample sample = {now, last_sample->gpus + gpus, extrapolate_gpu_time(last_sample, now)};
    ARRAY_PUSH(history->samples, sample);
}

double usage_tracker_get_window_mean(UsageTracker *tracker, int32_t account, Millis now)
{
    UsageHistory *history = &tracker->histories[account];
    Millis window_start = MAX(0, now - tracker->window);
    discard_expired_samples(history, window_start);
    const UsageSample *samples = history->samples.data;
    return (extrapolate_gpu_time(&samples[history->samples.count - 1], now) -
            extrapolate_gpu_time(&samples[history->first_sample_index], window_start)) /
           (double)tracker->window;
}
