/* Renders the main metrics of one or more runs, with one column per run. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/text/text_table.h"

/* Returns a table whose header row has the run names. If `run_count` is 1, the table is empty. */
TextTable create_run_table(const Summary *runs, int run_count);

/* Returns a one-line description of the workload, the cluster and the measurement window. Free the
 * result with g_free. */
char *describe_run_setup(const Summary *run);

/* Highlights the best value in each row. For a single run, describes each metric instead. */
void render_metrics_table(TextBuffer *buffer, const Summary *runs, int run_count);
