/* The setting tables that sim/config and sim/trace share, because they refer to each other. */
#pragma once

#include "sim/config/settings.h"

extern const Setting SOURCE_SETTINGS[], SERVICE_SETTINGS[];
