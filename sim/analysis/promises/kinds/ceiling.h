/* The checker of the `ceiling` promise. ceiling.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_ceiling_promise(PromiseCheck *check);
