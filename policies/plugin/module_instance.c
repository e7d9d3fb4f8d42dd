#include "policies/plugin/module_instance.h"

void module_instance_init(ModuleInstance *instance, const LoadedModule *module,
                          const SettingValue *setting_values, const Scenario *scenario,
                          Engine *engine)
{
    *instance = (ModuleInstance){.module = module,
                                 .descriptor = module->descriptor,
                                 .setting_values = setting_values,
                                 .scenario = scenario,
                                 .engine = engine,
                                 .wakeup_time = NEVER,
                                 .text_buffer = g_string_new(nullptr)};
}

void module_instance_start(ModuleInstance *instance)
{
    if (instance->descriptor->create)
        module_instance_call(instance, &(ModuleCall){.callback = CALL_CREATE});
    instance->is_created = !instance->has_failed;
}

void module_instance_clear(ModuleInstance *instance)
{
    instance->has_failed = false;
    if (instance->is_created && instance->descriptor->destroy)
        module_instance_call(instance, &(ModuleCall){.callback = CALL_DESTROY});
    g_string_free(instance->text_buffer, true);
}

void module_instance_charge(ModuleInstance *instance, JobId job, int32_t gpus)
{
    if (instance->descriptor->charged)
        module_instance_call(instance, &(ModuleCall){CALL_CHARGED, job, .integer = gpus});
}

void module_instance_notify_change(ModuleInstance *instance, int32_t node)
{
    if (instance->descriptor->revised)
        module_instance_call(instance, &(ModuleCall){CALL_REVISED, .index = node});
}

bool report_module_error(ModuleInstance *instance, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Error error;
    set_module_error(instance->module, &error, "failed at %.3f s: %s",
                     to_seconds(engine_get_time(instance->engine)), cause);
    engine_fail(instance->engine, &error);
    instance->has_failed = true;
    return false;
}

const char *module_format_job_name(ModuleInstance *instance, JobId job)
{
    IdBuffer id_buffer;
    const char *name = trace_format_job_id(&instance->scenario->trace, job, &id_buffer);
    return g_string_assign(instance->text_buffer, name)->str;
}

bool module_validate_notice(ModuleInstance *instance, JobId job, Millis notice)
{
    return (notice >= 0 && notice <= MAX_SIM_TIME) ||
           report_module_error(instance, "notice for job %s is out of range: %.3f s",
                               module_format_job_name(instance, job), to_seconds(notice));
}
