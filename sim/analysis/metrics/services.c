#include "sim/analysis/metrics/services.h"

#include "sim/analysis/common/ratio.h"
#include "sim/analysis/usage/service_availability.h"

static ServiceMetrics compute_service_metrics(const Service *service,
                                              ServiceAvailability availability)
{
    Interval shortfall = availability.longest_shortfall;
    return (ServiceMetrics){
        .wanted_replica_hours = availability.requested_time / HOUR,
        .unserved_replica_hours = availability.unserved_time / HOUR,
        .unserved_gpu_hours = availability.unserved_time * service->gpus / HOUR,
        .served = compute_ratio(availability.requested_time - availability.unserved_time,
                                availability.requested_time),
        .longest_shortfall = to_seconds(interval_get_duration(shortfall)),
        .shortfall_start = shortfall.end > shortfall.start ? to_seconds(shortfall.start) : NAN,
    };
}

bool analyse_services(const AnalysisContext *context)
{
    const Scenario *scenario = context->scenario;
    Summary *summary = &context->results->summary;
    if (scenario->services.count == 0)
        return true;
    g_autofree ServiceAvailability *availability =
        compute_service_availability(scenario, context->record, context->billing_interval);
    if (!availability)
        return false;
    for (int32_t i = 0; i < scenario->services.count; i++) {
        const Service *service = &scenario->services.data[i];
        GroupMetrics group = {.name = g_strdup(service->name),
                              .service = compute_service_metrics(service, availability[i])};
        summary->metrics.unserved_gpu_hours += group.service.unserved_gpu_hours;
        ARRAY_PUSH(summary->services, group);
    }
    return true;
}
