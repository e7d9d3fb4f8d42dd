/* The checker of the `resume` promise. resume.c states the property. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

void check_resume_promise(PromiseCheck *check);
