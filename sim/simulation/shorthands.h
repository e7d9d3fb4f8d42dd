/* The table of shorthands that must be expanded when a key path is overridden. */
#pragma once

#include "sim/config/tree/edit.h"

/* Returns the shorthands of the scenario and of every policy family. Thread-safe. */
const ConfigShorthand *get_all_shorthands();
