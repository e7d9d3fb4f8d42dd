/* The directory to which verify writes self-contained scenarios. A scenario consists of STEM.yaml
 * and its input files STEM.1.csv, STEM.2.conf and so on. The last line of STEM.yaml has a checksum
 * of all these files, and only files that match their checksum are replaced. */
#pragma once

#include "sim/simulation/simulation.h"

typedef struct OutputDirectory OutputDirectory;

/* `path` is created on the first write. `original` is the scenario under test, whose input files
 * are never replaced. If `is_default_path` is true, the files that were written for a different
 * scenario or policy are not replaced either. Borrows `path` and `original`. */
OutputDirectory *output_directory_new(const char *path, bool is_default_path,
                                      const Simulation *original);
void output_directory_free(OutputDirectory *directory);

/* Writes `config` to a file named after `title`, with `description` in a header comment. Exports
 * the input files to the same directory, and updates their references in `config`. No file has
 * broader read permissions than any input file of the original scenario. Returns the path, to be
 * freed with g_free, or nullptr on error. */
[[nodiscard]] char *output_directory_write_scenario(OutputDirectory *directory, const char *title,
                                                    const char *description, ConfigNode *config,
                                                    Error *error);
