/* Parses the output of `scontrol show reservation` or `sacctmgr show reservation`. */
#pragma once

#include "policies/slurm/parser/file_reader.h"
#include "policies/slurm/parser/sacctmgr_table.h"

#define RESERVATION_HEADER_PATTERN TABLE_HEADER_PATTERN ".*\\bTime[ _]?Start"

/* Adds a record to the map `reservations` for each reservation in the file. */
[[nodiscard]] bool slurm_reservation_file_read(const SlurmFileReader *reader,
                                               const ConfigNode *path, ConfigNode *reservations);
