/* The JUnit XML output of `verify`, with one <testcase> per promise. */
#pragma once

#include "sim/experiment/verify/verification.h"

/* Free the result with g_free. */
char *format_verification_junit(const Verification *verification, const char *scenario_name,
                                bool allow_unexercised);
