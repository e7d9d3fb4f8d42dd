/* Writes the per-job and per-event tables of a result file: /jobs, /attempts, /placements,
 * /conflicts, /would_evict, /standbys and /stuck. */
#pragma once

#include "sim/model/results.h"
#include "sim/output/hdf5/hdf5_file.h"

void record_tables_write(Hdf5File *file, const Scenario *scenario, const Record *record,
                         const Results *results);
