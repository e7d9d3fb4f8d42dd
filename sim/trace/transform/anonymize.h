/* Anonymises a trace so that a site can share it. */
#pragma once

#include "sim/model/trace.h"

/* Replaces names with aliases such as team01, numbered in order of first appearance. Job ids
 * without letters, GPU types, the four built-in classes and all numeric values are preserved.
 * Returns false if out of memory. */
bool trace_anonymize(Trace *trace);
