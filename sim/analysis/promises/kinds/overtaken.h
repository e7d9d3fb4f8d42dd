/* The checker of the `overtaken` promise. overtaken.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_overtaken_promise(PromiseCheck *check);
