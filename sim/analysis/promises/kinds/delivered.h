/* The checker of the `delivered` promise. delivered.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_delivered_promise(PromiseCheck *check);
