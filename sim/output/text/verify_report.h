/* The terminal output of `verify`. */
#pragma once

#include "sim/experiment/verify/verification.h"
#include "sim/output/text/text_buffer.h"

void render_verification(TextBuffer *buffer, const Verification *verification,
                         const char *scenario_name, bool allow_unexercised);

/* Renders the section for `report`, without its title. */
void render_promise_details(TextBuffer *buffer, const Verification *verification,
                            const PromiseReport *report, bool shows_timeline);
/* Returns `promise` in scenario syntax, on one line: "floor: {team: prod, gpus: 8}". Free the
 * result with g_free. */
char *format_promise_title(const Scenario *scenario, const Promise *promise);
