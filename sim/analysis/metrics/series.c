#include "sim/analysis/metrics/series.h"

#include "sim/analysis/usage/limit_averages.h"
#include "sim/analysis/usage/timeline.h"

constexpr int MAX_POINT_COUNT = 2000;
/* The maximum size of a matrix of points x teams. */
constexpr int MAX_MATRIX_SIZE = 400000;

/* Returns the smallest round step that divides `duration` into at most MAX_POINT_COUNT points, and
 * at most MAX_MATRIX_SIZE / `team_count`. */
static Millis choose_step(Millis duration, int32_t team_count)
{
    static constexpr Millis ROUND_STEPS[] = {
        SECOND,     2 * SECOND, 5 * SECOND,  10 * SECOND, 30 * SECOND, MINUTE,
        2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR,        2 * HOUR,
        3 * HOUR,   6 * HOUR,   12 * HOUR,   DAY,         2 * DAY};
    int32_t point_count = CLAMP(MAX_MATRIX_SIZE / MAX(team_count, 1), 1, MAX_POINT_COUNT);
    Millis min_step = (duration + point_count - 1) / point_count;
    for (size_t i = 0; i < G_N_ELEMENTS(ROUND_STEPS); i++)
        if (ROUND_STEPS[i] >= min_step)
            return ROUND_STEPS[i];
    return (min_step + WEEK - 1) / WEEK * WEEK;
}

/* Returns the smallest interval that contains the run and the measurement window. */
static Interval get_series_range(const AnalysisContext *context)
{
    const Trace *trace = &context->scenario->trace;
    Interval range = {context->window.start, context->record->end};
    if (trace->jobs.count > 0)
        range.start = MIN(range.start, trace->jobs.data[0].submit_time);
    /* A window that starts after the run stopped is empty, and the record has no data for it. */
    if (context->window.end > context->window.start)
        range.end = MAX(range.end, context->window.end);
    range.end = MAX(range.end, range.start);
    return range;
}

/* Appends the means over the timeline's current segment. */
static void append_point(Series *series, const Timeline *timeline, int32_t team_count)
{
    Interval segment = timeline_get_segment(timeline);
    double duration = (double)interval_get_duration(segment);
    size_t row_offset = (size_t)series->points.count * team_count;
    double total_allocated_gpu_time = 0, total_queued_gpu_time = 0;
    FOR_EACH (team, *timeline_get_active_teams(timeline)) {
        double allocated_gpu_time = timeline_get_allocated_gpu_time(timeline, *team);
        double queued_gpu_time = timeline_get_queued_gpu_time(timeline, *team);
        series->team_allocated[row_offset + *team] = allocated_gpu_time / duration;
        series->team_queued[row_offset + *team] = queued_gpu_time / duration;
        total_allocated_gpu_time += allocated_gpu_time;
        total_queued_gpu_time += queued_gpu_time;
    }
    series->points.data[series->points.count++] = (SeriesPoint){
        .time = segment.start,
        .available = timeline_get_available_gpu_time(timeline) / duration,
        .allocated = total_allocated_gpu_time / duration,
        .queued = total_queued_gpu_time / duration,
        .down = timeline_get_cluster_gpu_time(timeline, GAUGE_DOWN) / duration,
        .fragmented = timeline_get_cluster_gpu_time(timeline, GAUGE_IDLE_FRAGMENTED) / duration,
    };
}

/* Fills `series->team_limits[limit_kind]`, unless that limit is constant for all teams. */
static bool compute_limit_series(const Scenario *scenario, Series *series, LimitKind limit_kind)
{
    bool is_time_dependent = false;
    FOR_EACH (team, scenario->teams)
        is_time_dependent |= team->limit_schedules[limit_kind] != nullptr;
    if (!is_time_dependent)
        return true;
    double *matrix_element = TRY_NEW(double, (int64_t)series->points.count * scenario->teams.count);
    series->team_limits[limit_kind] = matrix_element;
    if (!matrix_element)
        return false;
    FOR_EACH (point, series->points)
        for (int32_t team = 0; team < scenario->teams.count; team++)
            *matrix_element++ = compute_mean_limit(
                scenario, team, limit_kind, (Interval){point->time, point->time + series->step});
    return true;
}

bool analyse_series(const AnalysisContext *context)
{
    const Scenario *scenario = context->scenario;
    Series *series = &context->results->series;
    Interval range = get_series_range(context);
    series->step = choose_step(interval_get_duration(range), scenario->teams.count);
    range.start -= range.start % series->step;
    int64_t point_count = (interval_get_duration(range) + series->step - 1) / series->step;
    series->team_allocated = NEW(double, point_count * scenario->teams.count);
    series->team_queued = NEW(double, point_count * scenario->teams.count);
    ARRAY_RESERVE(series->points, point_count);

    g_autoptr(Timeline) timeline =
        timeline_new(scenario, context->record, range, series->step, nullptr);
    while (timeline_advance(timeline, timeline_get_segment(timeline).end + series->step))
        append_point(series, timeline, scenario->teams.count);
    bool ok = !timeline_is_out_of_memory(timeline);
    for (int limit_kind = 0; ok && limit_kind < SERIES_LIMIT_COUNT; limit_kind++)
        ok = compute_limit_series(scenario, series, limit_kind);
    return ok;
}
