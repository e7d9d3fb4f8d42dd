/* The `accounting` section, which makes jobs misreport their team or priority. The policy receives
 * only the misreported values. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting ACCOUNTING_SETTINGS[];

/* Validates the keys of `accounting`, and bills sampled jobs to its `shared_accounts`. */
bool scenario_parse_shared_accounts(ScenarioParser *parser, ConfigNode *accounting);
/* Applies `accounting.inflation`. Classes must already have set the jobs' default priorities. */
bool scenario_parse_inflation(ScenarioParser *parser, ConfigNode *config);
