#include "sim/output/text/metric_format.h"

#include <math.h>

ShortString format_metric(DisplayUnit unit, double value)
{
    ShortString metric_text = {"-"};
    if (!isfinite(value))
        return metric_text;
    if (unit == UNIT_SECONDS)
        return format_duration(value);
    if (unit == UNIT_PERCENT)
        g_snprintf(metric_text.text, sizeof metric_text.text, "%.1f%%", 100 * value);
    else if (unit == UNIT_GPU_HOURS && value > 0 && value < 10)
        g_snprintf(metric_text.text, sizeof metric_text.text, value < 0.1 ? "<%.1f" : "%.1f",
                   MAX(value, 0.1));
    else
        metric_text = format_count(llround(value));
    return metric_text;
}

void add_metric_cell(TextTable *table, TextStyle style, DisplayUnit unit, double value)
{
    text_table_add_cell(table, style, format_metric(unit, value).text);
}

char *format_counted_noun(int64_t count, const char *noun)
{
    return g_strdup_printf("%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}
