/* Parses the tables that `sacctmgr show` prints, including copies that were concatenated or edited
 * in a spreadsheet. */
#pragma once

#include "policies/slurm/parser/file_reader.h"
#include "policies/slurm/parser/schema.h"
#include "policies/slurm/parser/table_layout.h"

/* Matches, with zero width, at the start of a delimited or fixed-width header that has a Name
 * column. A comment or a Key=value line does not match. */
#define TABLE_HEADER_PATTERN                                                                       \
    "^(?!.*[=#])(?=(.*[" TABLE_SEPARATORS "])? *\"?Name\"? *([" TABLE_SEPARATORS "]|\\r?$)"        \
    "|(.* )?Name\\b.*\\R-+ +-)"

typedef struct {
    const SlurmSchema *schema;
    /* A non-numeric key that sacctmgr prints for every record, and that a summary row lacks. */
    const char *always_printed_key;
    bool allows_repeated_names;
} SacctmgrTableFormat;

/* Adds each row of `text` to the map `records`, under its Name. Skips titles, rulers, summary rows
 * and exact duplicates. A header applies until the next header. */
[[nodiscard]] bool sacctmgr_table_parse(const SlurmFileReader *reader, const char *text,
                                        FileLocation location, const SacctmgrTableFormat *format,
                                        ConfigNode *records);
