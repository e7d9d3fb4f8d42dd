/* The checker of the `notice` promise. notice.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_notice_promise(PromiseCheck *check);
