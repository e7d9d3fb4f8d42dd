/* The checker of the `evictions` promise. evictions.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_evictions_promise(PromiseCheck *check);
