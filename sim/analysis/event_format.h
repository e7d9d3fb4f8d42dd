/* Formats jobs, times and the events of an attempt as English text. The results may contain names
 * from the input, so terminal output must escape them by passing them through a TextBuffer. */
#pragma once

#include "sim/model/record.h"
#include "sim/util/units.h"

typedef struct {
    char text[160];
} JobLabel;

/* "job 17 (prod, 8 GPUs)". Long ids and team names are truncated. */
JobLabel format_job_label(const Scenario *scenario, JobId id);
/* "1 GPU", "1,024 GPUs" */
ShortString format_gpu_count(int64_t gpus);
/* "3 min". NEVER yields "an unlimited time". */
ShortString format_wait_duration(Millis duration);
/* "2025-03-31 08:00:00" if the trace has dates, and otherwise "0:05:00" or "2d 13:00:00". */
ShortString format_timestamp(const Scenario *scenario, Millis time);

/* The following functions append a verb phrase whose subject is the attempt's job, without a full
 * stop. */

/* "starts on n1, n2", or "restarts on n3, and spends 1 min restoring its checkpoint".
 * `previous_attempt` is the job's preceding attempt, or nullptr. */
void append_start_event(GString *text, const Scenario *scenario, const Record *record,
                        const Attempt *attempt, const Attempt *previous_attempt);
/* Describes the preemption or eviction signal, and its cause, for an attempt that had a notice
 * period. */
void append_notice_event(GString *text, const Scenario *scenario, const Attempt *attempt);
/* Describes the outcome of `attempt`, with its cause and any lost work. */
void append_end_event(GString *text, const Scenario *scenario, const Attempt *attempt);
