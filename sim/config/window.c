#include "sim/config/window.h"

bool window_parse_minutes(const char *text, FileLocation location, bool in_window[MINUTES_PER_WEEK],
                          Error *error)
{
    const char *error_message = week_window_parse(text, in_window);
    return !error_message ||
           set_input_error(error, location, "invalid window '%s': %s", text, error_message);
}

bool window_read_weekly(const ConfigNode *window, WeeklySchedule *weekly_schedule, Error *error)
{
    bool in_window[MINUTES_PER_WEEK] = {};
    bool is_list = window->kind == CONFIG_LIST;
    if (is_list && window->items.count == 0)
        return set_input_error(error, window->location, "the list of windows is empty");
    for (int32_t i = 0; i < (is_list ? window->items.count : 1); i++) {
        const ConfigNode *item = is_list ? window->items.data[i] : window;
        if (!item->text)
            return set_input_error(error, item->location,
                                   "a window must be a string such as Mon-Fri 20:00-08:00, or a "
                                   "list of window strings");
        if (!window_parse_minutes(item->text, item->location, in_window, error))
            return false;
    }
    double values[MINUTES_PER_WEEK];
    for (int minute = 0; minute < MINUTES_PER_WEEK; minute++)
        values[minute] = in_window[minute];
    *weekly_schedule = weekly_schedule_from_minutes(values);
    return true;
}

ValueSchedule *window_read(const ConfigNode *window, Error *error)
{
    WeeklySchedule weekly_schedule = {};
    return window_read_weekly(window, &weekly_schedule, error) ? value_schedule_new(weekly_schedule)
                                                               : nullptr;
}
