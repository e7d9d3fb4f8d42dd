/* The checker of the `floor` promise. floor.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_floor_promise(PromiseCheck *check);
