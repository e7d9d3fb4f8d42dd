#include "sim/simulation/shorthands.h"

#include "sim/config/shorthands.h"
#include "sim/simulation/families.h"

static void append_shorthands(GArray *table, const ConfigShorthand *shorthands)
{
    for (; shorthands && shorthands->key_pattern; shorthands++)
        g_array_append_val(table, *shorthands);
}

static void *build_shorthand_table(void *)
{
    GArray *table = g_array_new(true, false, sizeof(ConfigShorthand));
    append_shorthands(table, SCENARIO_SHORTHANDS);
    for (const PolicyFamily *const *family = POLICY_FAMILIES; *family; family++)
        append_shorthands(table, (*family)->parser.shorthands);
    return g_array_free(table, false);
}

const ConfigShorthand *get_all_shorthands()
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, build_shorthand_table, nullptr);
}
