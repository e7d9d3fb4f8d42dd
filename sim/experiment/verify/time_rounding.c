#include "sim/experiment/verify/time_rounding.h"

#include <glib.h>

Millis get_rounding_unit(Millis time)
{
    static const Millis UNITS[] = {WEEK,       DAY,    4 * HOUR,    HOUR,  10 * MINUTE,
                                   5 * MINUTE, MINUTE, 10 * SECOND, SECOND};
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (UNITS[i] <= time)
            return UNITS[i];
    return 1;
}

Millis round_time_up(Millis time)
{
    Millis unit = get_rounding_unit(time);
    return (time + unit - 1) / unit * unit;
}
