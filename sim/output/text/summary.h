/* Renders the summary of one run for the terminal. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/text/text_buffer.h"

void render_summary(TextBuffer *buffer, const Summary *summary);
