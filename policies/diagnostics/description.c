#include "policies/diagnostics/description.h"

#include "sim/config/tree/config_builder.h"

ConfigNode *description_add_row(ConfigNode *tables, const char *table_name, const char *row_name)
{
    ConfigNode *rows = config_ensure_map(tables, table_name);
    /* config_set would search the existing rows, which takes quadratic time overall. */
    ConfigNode *row = config_append(rows, config_new(CONFIG_MAP, tables->location));
    row->key = g_strdup(row_name);
    return row;
}

void description_set_text(ConfigNode *row, const char *column_name, const char *text)
{
    if (text && *text)
        config_set_text(row, column_name, text);
}
