/* Parses the name=value attributes of a PBS accounting record. */
#pragma once

#include "sim/trace/formats/accounting_log.h"

/* Sets the times, names and resources of `record` from `text`, which is modified. Names are
 * interned in `log`, and errors are reported at the current line of its input. */
[[nodiscard]] bool pbs_parse_attributes(char *text, AccountingLog *log, AttemptRecord *record,
                                        Error *error);
