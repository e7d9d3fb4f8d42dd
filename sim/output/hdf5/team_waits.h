/* The /team_waits table of a result file: one row per team and wait reason, ordered by team. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/hdf5/hdf5_file.h"

void team_waits_write(Hdf5File *file, const GroupMetricsArray *teams);
/* Fills `wait_seconds` of each element of `teams`. Returns false only if out of memory. */
[[nodiscard]] bool team_waits_read(Hdf5File *file, GroupMetricsArray *teams);
