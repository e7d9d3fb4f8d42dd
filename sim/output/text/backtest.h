/* The terminal output of `clustersim backtest`. */
#pragma once

#include "sim/analysis/backtest/backtest.h"
#include "sim/output/text/text_buffer.h"

void render_backtest(TextBuffer *buffer, const Scenario *scenario, const Backtest *backtest);
