/* The reference scheduler's scheduling pass. */
#pragma once

#include "tests/reference/state.h"

void reference_run_pass(ReferenceScheduler *scheduler);
