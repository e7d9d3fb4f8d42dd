/* Suggests changes to a staged policy that has broken a promise. */
#pragma once

#include "policies/staged/staged_policy.h"
#include "sim/model/fix_suggestion.h"

/* Implements PolicyDiagnostics.suggest_fixes; `policy` is a StagedPolicy. */
void suggest_staged_fixes(const void *policy, const Scenario *scenario, const Record *record,
                          const Promise *promise, const PromiseResult *promise_result,
                          FixSuggestions *suggestions);
