/* The checker of the `wait` promise. wait.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_wait_promise(PromiseCheck *check);
