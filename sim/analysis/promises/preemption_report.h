/* The witness and sentences that the promises about preemptions have in common. */
#pragma once

#include "sim/analysis/promises/promise_check.h"

constexpr char NO_PREEMPTION_SENTENCE[] = "No covered job was preempted.";

/* Sets the witness and sentence of `check->result` to describe the preemption that ended `attempt`.
 * In the sentence, `bound_text` is inserted between "the promise" and the bound, which is a
 * duration. */
void report_worst_preemption(const PromiseCheck *check, const Attempt *attempt,
                             const char *bound_text);
