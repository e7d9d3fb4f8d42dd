/* The checker of the `metric` promise. metric.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_metric_promise(PromiseCheck *check);
