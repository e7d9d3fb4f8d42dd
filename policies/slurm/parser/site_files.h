/* Finds the files that a scenario's `policy` refers to, parses them into one tree, and applies the
 * scenario's overrides to that tree. */
#pragma once

#include "policies/slurm/parser/file_reader.h"

/* Returns whether the scalar `path` refers to Slurm's files: a *.conf file, a file with slurm.conf
 * keys, or a directory. A directory name with no slash could be a preset name, so that directory
 * must contain slurm.conf. */
bool slurm_is_site_path(const ConfigNode *path);

/* Returns a self-contained value for `policy.slurm`, with the records of each file instead of its
 * path; or nullptr on error. The caller frees the tree and `*display_name`. */
[[nodiscard]] ConfigNode *slurm_read_site_files(const SlurmFileReader *reader, ConfigNode *policy,
                                                char **display_name);
