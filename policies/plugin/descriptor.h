/* Validation of a module's descriptor: the CsimModule that it exports. */
#pragma once

#include "policies/plugin/loaded_module.h"

/* Validates the descriptor of `module`, and converts its settings into `module->settings`. */
[[nodiscard]] bool module_import_descriptor(LoadedModule *module, Error *error);
