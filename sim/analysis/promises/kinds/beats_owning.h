/* The checker of the `beats_owning` promise. beats_owning.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_beats_owning_promise(PromiseCheck *check);
