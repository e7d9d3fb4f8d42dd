/* The text of workload status messages, in the wording of Kueue's events. */
#pragma once

#include "policies/kueue/scheduler/cache/workload_info.h"

/* The distinct names of the assigned flavors, sorted and joined by "+". The caller frees the
 * result. */
char *format_flavor_names(const WorkloadAdmission *admission);

/* Appends a separator to `message` unless `message` is empty, and returns `message`. */
GString *begin_status_clause(GString *message);
/* Appends a clause for each reason why the workload does not fit a flavor at the current usage. */
void append_no_fit_reasons(GString *message, const WorkloadInfo *workload_info);
