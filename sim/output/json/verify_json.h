/* The JSON output of `verify`. docs/verify.md lists the keys. */
#pragma once

#include "sim/experiment/verify/verification.h"

#include <jansson.h>

/* The caller owns the result. */
json_t *verification_to_json(const Verification *verification, const char *scenario_name,
                             bool allow_unexercised);
