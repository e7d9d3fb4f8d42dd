/* Builds the tables of PolicyDiagnostics.describe, which `clustersim check` prints. */
#pragma once

#include "sim/config/tree/config_tree.h"

/* Appends an empty row to the table `table_name`, which is created if absent, and returns the row.
 * `row_name` must be unique in the table. */
ConfigNode *description_add_row(ConfigNode *tables, const char *table_name, const char *row_name);
/* Does nothing if `text` is nullptr or empty. */
void description_set_text(ConfigNode *row, const char *column_name, const char *text);
