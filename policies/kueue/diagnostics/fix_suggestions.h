/* Suggests changes to the Kueue objects that may fix a broken promise. */
#pragma once

#include "policies/kueue/manifests/policy.h"
#include "sim/model/fix_suggestion.h"
#include "sim/model/record.h"

/* Implements PolicyDiagnostics.suggest_fixes. */
void kueue_suggest_fixes(const KueuePolicy *policy, const Scenario *scenario, const Record *record,
                         const Promise *promise, const PromiseResult *promise_result,
                         FixSuggestions *suggestions);
