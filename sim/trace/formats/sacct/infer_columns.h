/* Infers the columns of an sacct export that has no header. Timestamps, durations and TRES lists
 * can be identified from their values. User and account names cannot, and are not read. */
#pragma once

#include "sim/trace/formats/sacct/columns.h"

/* Infers the delimiter and the fields from `prefix`, the start of the file. Returns false if the
 * text does not have the syntax of sacct output. */
bool sacct_infer_columns(const char *prefix, SacctColumns *columns);
