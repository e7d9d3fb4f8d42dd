/* Merges the per-attempt records of an accounting log into jobs. */
#pragma once

#include "sim/trace/formats/accounting_log.h"

/* Sorts and deduplicates the records of `log`, and passes one row for each job to its parser. */
[[nodiscard]] bool build_accounting_jobs(AccountingLog *log, Error *error);
