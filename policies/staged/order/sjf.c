/* The shortest-job-first order. Its rule is the built-in plugin policies/modules/sjf.c. */
#include "policies/staged/builtin_modules.h"
#include "policies/staged/plugin/plugin_order.h"
#include "sim/util/units.h"

/* The Makefile derives this symbol from the plugin's file name. */
extern const CsimModule sjf_module;

static char *describe_score(void *order_state, const JobSignature *job, int64_t key, Millis now)
{
    Millis duration = (Millis)-plugin_order_get_key_score(order_state, job, key, now);
    return g_strdup_printf("duration %s", format_duration(to_seconds(duration)).text);
}

const OrderStage ORDER_SJF = {
    .module = {.name = "sjf",
               .help = "shortest true duration first",
               .plugin = &(const LoadedModule){.name = "sjf", .descriptor = &sjf_module}},
    .destroy = plugin_order_free,
    .get_sort_key = plugin_order_get_sort_key,
    .get_job_score = plugin_order_get_key_score,
    .describe_score = describe_score,
};
