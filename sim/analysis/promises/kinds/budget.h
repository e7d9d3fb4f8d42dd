/* The checker of the `budget` promise. budget.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_budget_promise(PromiseCheck *check);
