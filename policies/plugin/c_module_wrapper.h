/* The wrapper for modules written in C: it invokes their callbacks, and implements CsimHost over
 * the host functions.
 *
 * clustersim_module.h guarantees that a failed csim_ call does not return, and declares csim_fail
 * noreturn. When a host function returns false, this wrapper therefore jumps to the call site of
 * the innermost callback. That jump crosses only the frames of the module and of the wrapper. No
 * other part of the simulator uses non-local jumps. */
#pragma once

#include "policies/plugin/module_instance.h"

/* Initialises `instance` for the C module `module`. `setting_values` has an element for each
 * setting, and must outlive `instance`. */
void c_module_init_instance(ModuleInstance *instance, const LoadedModule *module,
                            const SettingValue *setting_values, const Scenario *scenario,
                            Engine *engine);
