/* Renders the warnings and assumptions that follow the tables of one or more runs. A footnote that
 * several runs share is printed once. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/text/text_buffer.h"

constexpr char ASSUMPTIONS_HEADING[] = "Assumptions";
constexpr char UNMODELLED_HEADING[] = "Specified, but not modelled";

/* Lists abnormal stop reasons and unschedulable jobs. */
void render_run_warnings(TextBuffer *buffer, const Summary *runs, int run_count);
/* Lists the defaults that were assumed, then the settings that are not modelled. */
void render_run_assumptions(TextBuffer *buffer, const Summary *runs, int run_count);
/* Like render_run_assumptions, for a command that has no Summary. */
void render_assumptions(TextBuffer *buffer, const Assumptions *assumptions);
