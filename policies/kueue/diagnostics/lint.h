/* Warns about settings that Kueue accepts, but that probably do not have the intended effect. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Implements PolicyDiagnostics.lint. */
void kueue_lint_policy(const KueuePolicy *policy, const ConfigNode *root, Scenario *scenario);
