/* Parses gres.conf, of which only the GPU type of each node is used. */
#pragma once

#include "policies/slurm/parser/file_reader.h"

/* Adds the GPU types to the NodeName records of `conf` whose Gres has untyped GPUs. */
[[nodiscard]] bool slurm_gres_file_read(const SlurmFileReader *reader, const ConfigNode *path,
                                        ConfigNode *conf);
