/* The registry of built-in modules and presets. */
#pragma once

#include "policies/staged/builtin_modules.h"

typedef struct {
    const char *key;                   /* under `policy` */
    const StageModule *const *modules; /* null-terminated; the first is the default */
} StageRegistry;

extern const StageRegistry STAGE_REGISTRIES[STAGE_COUNT];

/* Null-terminated. */
extern const char *const STAGED_PRESET_NAMES[];
/* Parallel to STAGED_PRESET_NAMES. */
extern const StageModule *const STAGED_PRESET_MODULES[][STAGE_COUNT];

/* Ignores case. Returns nullptr if `stage` has no built-in module of that name. */
const StageModule *find_builtin_module(Stage stage, const char *name);

/* Appends the lines of --help for `module` and its settings. */
void append_module_help(GString *text, const StageModule *module);
/* Returns the help text of all presets and built-in modules. Free it with g_free. */
char *format_builtin_modules_help();
