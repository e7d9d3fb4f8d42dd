/* Detects preemption loops, in which jobs preempt each other repeatedly without making progress.
 *
 * Only unproductive preemptions count. In an unproductive preemption, the victim's retained work is
 * at most half of the attempt's duration. A loop is a cycle in the relation "was last preempted
 * by", in which every job was preempted at least twice since the last external event: a job
 * becoming eligible or ending, or a node leaving or returning to service. */
#pragma once

#include "sim/analysis/promises/record_index.h"

/* Returns true, and sets `*witness`, if a loop contains one of `jobs`, or if the run was stopped as
 * a livelock at an unproductive preemption of any job. */
bool find_preemption_loop(RecordIndex *record_index, const IndexArray *jobs, Witness *witness);
