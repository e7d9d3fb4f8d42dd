#include "policies/slurm/parser/values.h"

#include "policies/slurm/parser/token_list.h"

#include <math.h>

constexpr char DIGITS[] = "0123456789";
/* The maximum parsed count. It is far enough below INT64_MAX that sums of counts do not
 * overflow. */
constexpr double MAX_COUNT = 1e18;

double slurm_get_unit_factor(const char *unit)
{
    if (!*unit)
        return 1;
    int index = token_list_find("K M G T P", unit);
    return index == NONE ? 0 : pow(1024, index + 1);
}

bool slurm_parse_count(const char *text, int64_t *count)
{
    if (token_list_contains("UNLIMITED INFINITE", text)) {
        *count = INFINITE_COUNT;
        return true;
    }
    size_t digit_count = strspn(text, DIGITS);
    double unit_factor = slurm_get_unit_factor(text + digit_count);
    if (digit_count == 0 || unit_factor == 0 ||
        g_ascii_strtod(text, nullptr) * unit_factor > MAX_COUNT)
        return false;
    *count = g_ascii_strtoll(text, nullptr, 10) * (int64_t)unit_factor;
    return true;
}

bool slurm_parse_flag(const char *text, bool *flag)
{
    *flag = token_list_contains("yes up true 1", text);
    return *flag || token_list_contains("no down false 0", text);
}

bool slurm_parse_time(const char *text, Millis *duration)
{
    if (token_list_contains("UNLIMITED INFINITE -1", text)) {
        *duration = NEVER;
        return true;
    }
    static const Millis UNITS[] = {DAY, HOUR, MINUTE, SECOND};
    /* The first field is days if there is a dash, hours if there are two colons, else minutes. */
    size_t unit_index = strchr(text, '-') ? 0 : strchr(text, ':') != strrchr(text, ':') ? 1 : 2;
    for (*duration = 0; unit_index < G_N_ELEMENTS(UNITS); unit_index++) {
        size_t digit_count = strspn(text, DIGITS);
        if (digit_count == 0 || digit_count > 9)
            return false;
        *duration += g_ascii_strtoll(text, nullptr, 10) * UNITS[unit_index];
        text += digit_count;
        if (!*text)
            return *duration <= MAX_SIM_TIME;
        if (*text++ != (unit_index == 0 ? '-' : ':'))
            return false;
    }
    return false;
}

char *slurm_format_time(Millis duration)
{
    return g_strdup_printf("%d-%02d:%02d:%02d", (int)(duration / DAY), (int)(duration % DAY / HOUR),
                           (int)(duration % HOUR / MINUTE), (int)(duration % MINUTE / SECOND));
}

bool slurm_set_value_error(const ConfigNode *value, const char *key, const char *expected,
                           Error *error)
{
    return set_input_error(error, value->location, "%s must be %s, not '%.80s'", key, expected,
                           value->text);
}
