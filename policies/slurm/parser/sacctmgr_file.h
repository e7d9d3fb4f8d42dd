/* Parses accounts, users and QOS from the output of `sacctmgr dump`, a script of sacctmgr commands,
 * or the output of `sacctmgr show qos`. */
#pragma once

#include "policies/slurm/parser/file_reader.h"
#include "policies/slurm/parser/sacctmgr_table.h"

/* Regular expressions for a line that identifies a dump, a script or a QOS table. */
#define SACCTMGR_DUMP_PATTERN                                                                      \
    "^\\h*(Cluster|Parent|Account|User|QOS)\\h*-\\h*(['\"]|[\\w.@ -]+(:|#|\\r?$))"
#define SACCTMGR_SCRIPT_PATTERN                                                                    \
    "^\\h*((sudo\\h+)?sacctmgr\\h+(-\\S+\\h+)*)?(add|create)\\h+(account|user|qos|cluster)\\h"
#define QOS_HEADER_PATTERN TABLE_HEADER_PATTERN ".*\\b(Priority|Preempt|Grace|Usage|Grp|Max|Min)"
/* Unlike QOS_HEADER_PATTERN, does not match a CSV trace with the columns name and priority. */
#define QOS_DETECTION_PATTERN                                                                      \
    "^(?=.*(\\||\\R-+ +-|\\b(Preempt\\b|(Preempt|Grace|Usage|Grp|Max|Min)[ _]?"                    \
    "(Mode|Time|Factor|TRES|Wall|Jobs))))" QOS_HEADER_PATTERN

/* Detects the file's format, and merges its records into the maps `accounts` and `qos`. */
[[nodiscard]] bool sacctmgr_file_read(const SlurmFileReader *reader, const ConfigNode *path,
                                      ConfigNode *accounts, ConfigNode *qos);
