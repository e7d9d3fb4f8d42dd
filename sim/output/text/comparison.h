/* The terminal output of `clustersim compare`. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/text/text_buffer.h"

/* runs[0] is the baseline. A single run is rendered as its summary. */
void render_comparison(TextBuffer *buffer, const Summary *runs, int run_count);
