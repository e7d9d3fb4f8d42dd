/* The terminal output of `clustersim check`. */
#pragma once

#include "sim/analysis/effective_limits.h"
#include "sim/output/text/text_buffer.h"
#include "sim/simulation/simulation.h"

/* `team_limits` has one element per team. Warnings are counted but not listed, because the caller
 * prints them to standard error. */
void render_check(TextBuffer *buffer, const char *scenario_name, const Simulation *simulation,
                  const EffectiveLimits *team_limits);
