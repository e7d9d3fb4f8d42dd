/* Writes the HDF5 tables of a sweep. docs/sweeps.md specifies their layout. */
#pragma once

#include "sim/experiment/sweep/sweep_summary.h"
#include "sim/output/hdf5/hdf5_file.h"

/* Writes all the tables of a full result. */
[[nodiscard]] bool write_result_tables(Hdf5File *file, const SweepSummary *summary, Error *error);
/* Writes the tables of a part file: /runs, and /packed with the serialized rows. */
[[nodiscard]] bool write_part_tables(Hdf5File *file, const SweepSummary *summary, Error *error);
