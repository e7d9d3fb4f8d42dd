/* Loads policy modules from shared objects. */
#pragma once

#include "policies/plugin/loaded_module.h"

/* Loads and validates the shared object at `path_node`, a scalar, whether or not that node is
 * trusted. Call unload_module even on failure. */
[[nodiscard]] bool load_module(LoadedModule *module, const char *name, const ConfigNode *path_node,
                               Error *error);
void unload_module(LoadedModule *module);

/* Loads each entry of `modules_node`, which is the scenario's `modules` map or nullptr. An entry
 * that is not trusted is an error. Call unload_modules even on failure. */
[[nodiscard]] bool load_modules(LoadedModules *modules, const ConfigNode *modules_node,
                                Error *error);
void unload_modules(LoadedModules *modules);
