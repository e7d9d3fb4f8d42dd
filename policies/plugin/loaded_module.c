#include "policies/plugin/loaded_module.h"

const char *const MODULE_STAGE_NAMES[] = {
    [CSIM_ADMISSION] = "admission", [CSIM_ORDER] = "order",
    [CSIM_BACKFILL] = "backfill",   [CSIM_PREEMPTION] = "preemption",
    [CSIM_PLACEMENT] = "placement", [CSIM_SCHEDULER] = "scheduler",
};

const LoadedModule *loaded_modules_find(const LoadedModules *modules, const char *name)
{
    for (int32_t i = 0; modules && i < modules->count; i++)
        if (g_ascii_strcasecmp(modules->data[i].name, name) == 0)
            return &modules->data[i];
    return nullptr;
}

bool set_module_error(const LoadedModule *module, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return set_input_error(error, module->location, "module '%s' (%s) %s", module->name,
                           module->file.path ? module->file.path : "built in", cause);
}

bool module_check_stage(const LoadedModule *module, int32_t stage, FileLocation location,
                        Error *error)
{
    return module->descriptor->stage == stage ||
           set_input_error(error, location, "module '%s' (%s) belongs under policy.%s",
                           module->name, module->file.path,
                           MODULE_STAGE_NAMES[module->descriptor->stage]);
}
