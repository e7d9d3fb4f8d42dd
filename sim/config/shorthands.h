/* The shorthands of the scenario's own keys. Policy families declare their shorthands in
 * PolicyParser. */
#pragma once

#include "sim/config/tree/edit.h"

extern const ConfigShorthand SCENARIO_SHORTHANDS[];
