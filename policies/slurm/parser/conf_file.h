/* Parses slurm.conf and topology.conf, which consist of Key=value pairs and Include directives. */
#pragma once

#include "policies/slurm/parser/file_reader.h"

/* Reads a slurm.conf, or the output of `scontrol show config`, into the record `conf`. */
[[nodiscard]] bool slurm_conf_file_read(const SlurmFileReader *reader, const ConfigNode *path,
                                        ConfigNode *conf);
[[nodiscard]] bool slurm_topology_file_read(const SlurmFileReader *reader, const ConfigNode *path,
                                            ConfigNode *topology);
