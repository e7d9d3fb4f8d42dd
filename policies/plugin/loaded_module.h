/* A policy module, written against clustersim_module.h, that is loaded or built in. */
#pragma once

#include "sim/config/settings.h"
#include "sim/model/scenario.h"

#include <clustersim_module.h>

/* The value of one of a module's settings. Setting.type selects the member. */
typedef union {
    bool flag;
    int32_t integer;
    double number;
    Millis duration;
    const char *text;
} SettingValue;

typedef struct LoadedModule {
    const char *name;
    const CsimModule *descriptor;
    Setting *settings; /* settings[i] binds to element i of an array of SettingValue */
    int32_t setting_count;

    /* The remaining fields are zero for a built-in module. */
    FileLocation location; /* of its entry under `modules` */
    InputFile file;
    void *library_handle; /* from dlopen */
} LoadedModule;

typedef struct LoadedModules {
    LoadedModule *data;
    int32_t count;
} LoadedModules;

/* The key under `policy` for each value of CsimModule.stage. */
extern const char *const MODULE_STAGE_NAMES[CSIM_SCHEDULER + 1];

/* Returns the module called `name`, ignoring case, or nullptr. `modules` may be nullptr. */
const LoadedModule *loaded_modules_find(const LoadedModules *modules, const char *name);

/* Sets an input error whose text follows "module 'NAME' (PATH) ". Returns false. */
bool set_module_error(const LoadedModule *module, Error *error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Fails unless `module` implements `stage`. `location` is where the policy refers to the module. */
[[nodiscard]] bool module_check_stage(const LoadedModule *module, int32_t stage,
                                      FileLocation location, Error *error);
