/* Describes why a job is pending, and renders the breakdown of wait time by reason. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/text/text_buffer.h"

/* Returns a clause that can follow "is pending: ". If `cause` (see WaitEvent) is not nullptr, the
 * clause contains `cause` instead of the description of `reason`. Free the result with g_free. */
char *describe_wait_reason(WaitReason reason, const char *cause);

/* Returns, for example, "62% capacity, 38% quota": descending, without reasons that round to 0%.
 * Free the result with g_free. */
char *format_wait_reasons(const double wait_seconds[REASON_COUNT]);

/* Renders one line for each of the teams with the longest total wait. If more than one team has a
 * nonzero wait, a line for all teams comes first. */
void render_team_waits(TextBuffer *buffer, const GroupMetricsArray *teams);
