/* Renders the verdict of each promise on one run. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/text/text_buffer.h"

/* `results` is either empty or parallel to the scenario's promises. */
void render_verdicts(TextBuffer *buffer, const Scenario *scenario, const PromiseResults *results);
