#include "sim/config/name_list.h"

#include "sim/config/name_matcher.h"
#include "sim/config/settings.h"
#include "sim/util/hostlist.h"
#include "sim/util/units.h"

constexpr int MAX_FORMATTED_NAMES = 5;

bool config_expand_hostlists(const ConfigNode *value, StringTable *hosts, Error *error)
{
    if (value->text)
        return hostlist_expand(value->text, value->location, hosts, error);
    /* Join the items, so that MAX_HOSTLIST_LENGTH limits their total. */
    g_autoptr(GString) joined_list = g_string_new(nullptr);
    FOR_EACH (item, value->items) {
        if (value->kind != CONFIG_LIST || !(*item)->text)
            return set_input_error(error, value->location,
                                   "%s must be a host list, such as \"gpu[1-4]\"", value->key);
        g_string_append_printf(joined_list, "%s%s", joined_list->len ? "," : "", (*item)->text);
    }
    return hostlist_expand(joined_list->str, value->location, hosts, error);
}

const char **string_table_to_strv(const StringTable *names)
{
    const char **strings = g_new0(const char *, names->strings.count + 1);
    for (int32_t i = 0; i < names->strings.count; i++)
        strings[i] = names->strings.data[i];
    return strings;
}

int32_t look_up_name(const StringTable *names, const char *name, const char *noun,
                     FileLocation location, Error *error)
{
    int32_t index = find_name_ignoring_case(names, name);
    if (index == NONE) {
        g_autofree const char **candidates = string_table_to_strv(names);
        set_unknown_name_error(error, location, noun, name, candidates);
    }
    return index;
}

bool *config_select_names(const ConfigNode *value, const StringTable *names, const char *noun,
                          Error *error)
{
    g_autofree bool *is_selected = TRY_NEW(bool, names->strings.count);
    if (!is_selected) {
        set_out_of_memory_error(error);
        return nullptr;
    }
    bool is_list = value->kind == CONFIG_LIST;
    for (int32_t i = 0; i < (is_list ? value->items.count : 1); i++) {
        const ConfigNode *name_node = is_list ? value->items.data[i] : value;
        if (!name_node->text) {
            set_input_error(error, name_node->location, "%s must be a %s name or a list of names",
                            value->key, noun);
            return nullptr;
        }
        int32_t index = look_up_name(names, name_node->text, noun, name_node->location, error);
        if (index == NONE)
            return nullptr;
        is_selected[index] = true;
    }
    return g_steal_pointer(&is_selected);
}

char *format_name_list(const StringTable *names, int32_t first_index)
{
    GString *text = g_string_new(nullptr);
    int32_t end_index = MIN(names->strings.count, first_index + MAX_FORMATTED_NAMES);
    for (int32_t i = first_index; i < end_index; i++)
        g_string_append_printf(text, "%s%s", i > first_index ? ", " : "", names->strings.data[i]);
    if (end_index < names->strings.count)
        g_string_append_printf(text, " and %s more",
                               format_count(names->strings.count - end_index).text);
    return g_string_free(text, false);
}
