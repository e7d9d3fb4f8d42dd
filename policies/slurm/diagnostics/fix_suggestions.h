/* Suggests changes to Slurm's keys that may fix a broken promise. */
#pragma once

#include "policies/slurm/config/site.h"
#include "sim/model/fix_suggestion.h"

/* Implements PolicyDiagnostics.suggest_fixes. */
void slurm_suggest_fixes(const SlurmSite *site, const Scenario *scenario, const Record *record,
                         const Promise *promise, const PromiseResult *promise_result,
                         FixSuggestions *suggestions);
