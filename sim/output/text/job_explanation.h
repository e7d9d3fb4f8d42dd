/* The terminal output of `clustersim explain`: the timeline of one job's waits and attempts. */
#pragma once

#include "sim/analysis/job_history.h"
#include "sim/output/text/text_buffer.h"

void render_job_explanation(TextBuffer *buffer, const Scenario *scenario, const Record *record,
                            const char *policy_name, const JobHistory *history);
