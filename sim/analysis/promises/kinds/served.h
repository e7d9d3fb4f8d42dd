/* The checker of the `served` promise. served.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_served_promise(PromiseCheck *check);
